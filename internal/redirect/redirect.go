// Package redirect walks back along the hops that an [http.Client] has made, be it
// above our layers or within a base.
package redirect

import "net/http"

// Followed reports whether the base got resp by following a redirect from req by itself.
func Followed(req *http.Request, resp *http.Response) bool {
	return resp.Request != nil && isLaterHop(resp.Request, req.Response)
}

// Before returns the hop that led to sent, or nil if there is none after since. To walk only
// what a base did for a request, since is that request's Response. Nil walks the whole chain.
func Before(sent *http.Request, since *http.Response) *http.Request {
	if !isLaterHop(sent, since) {
		return nil
	}
	return sent.Response.Request
}

// First returns the earliest hop that Before leads to from sent.
func First(sent *http.Request, since *http.Response) *http.Request {
	for Before(sent, since) != nil {
		sent = Before(sent, since)
	}
	return sent
}

func isLaterHop(sent *http.Request, since *http.Response) bool {
	return sent.Response != nil && sent.Response != since
}
