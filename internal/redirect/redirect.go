// Package redirect finds the redirects that a base has followed by itself, as one
// that calls an [http.Client] does.
package redirect

import "net/http"

// Reason is why the answer at the end of such redirects is not stored: it is
// that of another URL, and the way there may change.
const Reason = "the base followed a redirect"

// Followed reports whether resp came from somewhere that the answer to req pointed to.
func Followed(req *http.Request, resp *http.Response) bool {
	return resp.Request != nil && isLaterHop(resp.Request, req)
}

// Before returns the hop that led to sent, or nil if sent is the first that was made for req.
func Before(sent, req *http.Request) *http.Request {
	if !isLaterHop(sent, req) {
		return nil
	}
	return sent.Response.Request
}

// First returns the request that the base sent first for req.
func First(req *http.Request, resp *http.Response) *http.Request {
	sent := resp.Request
	for Before(sent, req) != nil {
		sent = Before(sent, req)
	}
	return sent
}

func isLaterHop(sent, req *http.Request) bool {
	return sent.Response != nil && sent.Response != req.Response
}
