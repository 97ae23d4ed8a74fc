package dedupe

import (
	"context"
	"net/http"
	"sync/atomic"

	"tripkit.example/tripkit/internal/redirect"
)

// A RoundTripper sees each hop of a redirect chain as a request of its own, and cannot
// know whether the client will follow. So a redirect releases its claim, and leaves a
// trail by which the next hop claims the first page again.
//
// Only the first and the last page are marked. One in between, such as a login page,
// may lead somewhere else next time. Nor is the last if it gets a cookie from the chain,
// which may choose what it serves, as with /download.

type trailKey struct{ guard *Guard }

// A trail leads to one page only, since a clone of resp.Request for another keeps its Response.
type trail struct {
	first     Fingerprint
	setCookie bool // some hop so far has
	next      atomic.Pointer[Fingerprint]
}

func isRedirect(resp *http.Response) bool {
	return resp.StatusCode/100 == 3 && resp.Header.Get("Location") != ""
}

func (c *claim) leaveTrail(resp *http.Response) {
	attach(resp, trailKey{c.guard}, &trail{first: c.pages[0], setCookie: c.afterCookie || len(resp.Header["Set-Cookie"]) > 0})
}

// trailOf returns the trail that led to req, which asks for page, or nil.
func (g *Guard) trailOf(req *http.Request, page Fingerprint) *trail {
	before := redirect.Before(req, nil)
	if before == nil {
		return nil
	}
	t, found := before.Context().Value(trailKey{g}).(*trail)
	if !found {
		return nil
	}
	if t.next.CompareAndSwap(nil, new(page)); *t.next.Load() != page {
		return nil
	}
	return t
}

// attach hangs a value on resp.Request, which http.Client and other wrappers leave alone.
func attach(resp *http.Response, key, value any) {
	resp.Request = resp.Request.WithContext(context.WithValue(resp.Request.Context(), key, value))
}
