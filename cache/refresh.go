package cache

import (
	"context"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"time"

	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/rfc9111"
)

// maxRefreshes bounds the work that nobody waits for. Past it, callers revalidate
// for themselves.
const maxRefreshes = 256

// refresher runs the refreshes of stale-while-revalidate, one for each entry.
type refresher struct {
	mu      sync.Mutex
	running map[Digest]context.CancelFunc // by BodyID
	stopped bool
	group   sync.WaitGroup
}

// mayRefresh is false for a request with cookies, as no jar would hear of a new session.
func (x *exchange) mayRefresh() bool {
	return x.method != http.MethodPost && len(x.header["Cookie"]) == 0
}

// answerAndRefresh serves a stale entry while a new one is fetched (RFC 5861 §3).
func (x *exchange) answerAndRefresh(now time.Time) *http.Response {
	a := x.answer(x.stored, now, nil, 0)
	if a == nil {
		return nil
	}
	if !x.asked.OnlyIfCached && !x.layer.refresher.start(x) {
		_ = a.Body.Close()
		x.miss = causeStale
		return nil
	}
	return x.deliver(a, stale, "stale-while-revalidate")
}

// start reports whether a refresh of the stored entry is now under way.
func (r *refresher) start(x *exchange) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := x.stored.BodyID
	if r.running[id] != nil {
		return true
	}
	if r.stopped || len(r.running) >= maxRefreshes {
		return false
	}
	if r.running == nil {
		r.running = map[Digest]context.CancelFunc{}
	}
	ctx, cancel := context.WithTimeout(untraced{context.WithoutCancel(x.req.Context())}, x.layer.config.RefreshTimeout)
	r.running[id] = cancel
	detached := x.detach(ctx)
	r.group.Go(func() {
		defer r.finish(id)
		if err := detached.refresh(); err != nil && ctx.Err() != context.Canceled {
			detached.layer.reportError(detached.req, "refresh", err)
		}
	})
	return true
}

func (r *refresher) finish(id Digest) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[id]()
	delete(r.running, id)
}

func (r *refresher) stop() {
	r.mu.Lock()
	r.stopped = true
	for _, cancel := range r.running {
		cancel()
	}
	r.mu.Unlock()
	r.group.Wait()
}

// detach returns an exchange for the whole stored response that shares nothing
// with the caller's request.
func (x *exchange) detach(ctx context.Context) *exchange {
	detached := *x
	detached.background, detached.miss, detached.method = true, causeStale, x.stored.Method
	req := x.req.Clone(ctx)
	req.Method, req.Response = detached.method, nil
	req.Cancel = nil //nolint:staticcheck // Client.Timeout still sets it
	maps.DeleteFunc(req.Header, func(name string, _ []string) bool {
		return slices.Contains([]string{"Range", "If-Range", "If-None-Match", "If-Modified-Since"}, http.CanonicalHeaderKey(name))
	})
	detached.req, detached.header = req, link.CanonicalHeader(req.Header)
	return &detached
}

func (x *exchange) refresh() (err error) {
	defer func() {
		if cause := recover(); cause != nil { // no caller is there to receive it
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	resp, err := x.askOrigin()
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if body, storing := resp.Body.(*capture); storing {
		return body.drain(math.MaxInt64)
	}
	if rfc9111.IsOutage(resp.StatusCode) {
		return fmt.Errorf("the origin answered %d", resp.StatusCode)
	}
	return nil
}

// untraced hides the caller's trace hooks, which do not expect calls once the
// caller has its response.
type untraced struct{ context.Context }

func (c untraced) Value(key any) any {
	value := c.Context.Value(key)
	if _, hooks := value.(*httptrace.ClientTrace); hooks {
		return nil
	}
	return value
}
