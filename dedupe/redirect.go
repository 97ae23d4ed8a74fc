package dedupe

import (
	"context"
	"net/http"
)

// A RoundTripper sees each hop of a redirect chain as a request of its own, and cannot
// know whether the client will follow. So a redirect releases its claim, and leaves a
// trail by which the next hop claims the first page again.
//
// Only the first and the last page are marked. One in between, such as a login page,
// may lead somewhere else next time.

type trailKey struct{ guard *Guard }

func isRedirect(resp *http.Response) bool {
	return resp.StatusCode/100 == 3 && resp.Header.Get("Location") != ""
}

func (c *claim) leaveTrail(resp *http.Response) { attach(resp, trailKey{c.guard}, c.pages[0]) }

// trailOf returns the first page of the chain that led to req.
func (g *Guard) trailOf(req *http.Request) (first Fingerprint, found bool) {
	if before := hopBefore(req); before != nil {
		first, found = before.Context().Value(trailKey{g}).(Fingerprint)
	}
	return first, found
}

func firstOfChain(req *http.Request) *http.Request {
	for hopBefore(req) != nil {
		req = hopBefore(req)
	}
	return req
}

func hopBefore(req *http.Request) *http.Request {
	if req.Response == nil {
		return nil
	}
	return req.Response.Request
}

// attach hangs a value on resp.Request, which http.Client and other wrappers leave alone.
func attach(resp *http.Response, key, value any) {
	resp.Request = resp.Request.WithContext(context.WithValue(resp.Request.Context(), key, value))
}
