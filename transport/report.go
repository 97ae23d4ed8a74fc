package transport

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"
)

// A Report says how one response came about. After redirects it describes the
// last hop; resp.Request.Response leads to the one before.
type Report struct {
	// Cache is the cache's outcome, or "" if the response met no cache.
	Cache CacheOutcome
	// Reason says why the cache did not, or could not, do better.
	Reason string
	// Stored is set if the response is in the cache, or will be once its body is read.
	Stored bool
	// Named is set if the body came from the entries of an identity with a name.
	Named bool
	// Inconclusive is set if the response shows nothing of the credentials that the base adds.
	Inconclusive bool
	// Private is set if a shared cache found the response, or a field of it, to be for one person.
	Private bool
	// GaveUp is set if the last attempt was worth repeating, but the retry layer could not go on.
	GaveUp bool
	// Attempts counts the requests that the retry layer sent. It is 0 for a hit.
	Attempts int
	// Waited is the time spent in backoff and in the limiter's queue.
	Waited time.Duration
	// Shared is set if the response came from a fetch that another caller began.
	Shared bool
	// Warning names a mistake in the set-up that kept a layer from doing its
	// work, and how to mend it.
	Warning string
}

// A CacheOutcome says what the cache did for a request.
type CacheOutcome string

// The outcomes of a cache.
const (
	CacheMiss        CacheOutcome = "miss"        // the origin sent the body
	CacheHit         CacheOutcome = "hit"         // served fresh, with no request
	CacheRevalidated CacheOutcome = "revalidated" // the origin confirmed the stored body
	CacheStale       CacheOutcome = "stale"       // served past its lifetime, unconfirmed
	CacheBypass      CacheOutcome = "bypass"      // the cache was not consulted
)

// ReportOf returns the Report of a response. It is zero for nil, and for a
// response that passed through no layer.
func ReportOf(resp *http.Response) Report {
	if resp == nil || resp.Request == nil {
		return Report{}
	}
	if held := reportIn(resp.Request.Context()); held != nil {
		return held.report
	}
	return Report{}
}

// Annotate is for layers. It returns the Report of resp, the answer to req, to
// be filled in before resp is returned. A copy of a response gets a copy of its
// Report. resp.Request is set, or replaced by a shallow copy.
func Annotate(req *http.Request, resp *http.Response) *Report {
	sent := resp.Request
	if sent == nil {
		sent = req
	}
	below := reportIn(sent.Context())
	if below != nil && below.owner.Load() == resp {
		return &below.report
	}
	held := &reportContext{Context: sent.Context()}
	if held.owner.Store(resp); below != nil {
		held.succeed(below, req)
	}
	held.request = *sent.WithContext(held)
	resp.Request = &held.request
	return &held.report
}

// reportContext hangs a Report on resp.Request, the one part of a response that
// http.Client and other wrappers leave alone. One allocation holds all three.
type reportContext struct {
	context.Context
	request http.Request
	owner   atomic.Pointer[http.Response]
	report  Report
}

// succeed takes the place of the Report that c was made on. Nothing of that is kept
// alive, as a program may make each request from the context of the last.
func (c *reportContext) succeed(old *reportContext, req *http.Request) {
	if c.Context == old {
		c.Context = old.Context
	}
	if old == reportIn(req.Context()) { // it came down with req, from an earlier response
		old.owner.Store(nil)
	} else {
		c.report = old.report
	}
}

type reportKey struct{}

func (c *reportContext) Value(key any) any {
	if key == (reportKey{}) {
		return c
	}
	return c.Context.Value(key)
}

// BeneathOverlay implements link.Overlay.
func (c *reportContext) BeneathOverlay() context.Context { return c.Context }

func reportIn(ctx context.Context) *reportContext {
	held, direct := ctx.(*reportContext)
	if !direct {
		held, _ = ctx.Value(reportKey{}).(*reportContext)
	}
	return held
}
