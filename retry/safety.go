package retry

import (
	"net/http"

	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/reqbody"
)

// hazard says why req must not be sent again, or returns "". untouched is set if the
// server is known not to have acted on it.
func (c *Config) hazard(req *http.Request, untouched bool) string {
	switch {
	case !untouched && !c.Idempotent && !isIdempotent(req):
		return reasonUnsafe
	case !isReplayable(req):
		return reasonBody
	}
	return ""
}

// isIdempotent reports whether sending req twice does no more than sending it
// once (RFC 9110 §9.2.2). The two headers are those that net/http honours.
func isIdempotent(req *http.Request) bool {
	return link.IsSafe(req.Method) || req.Method == http.MethodPut || req.Method == http.MethodDelete ||
		req.Method == "QUERY" || req.Header.Get("Idempotency-Key") != "" || req.Header.Get("X-Idempotency-Key") != ""
}

// isReplayable asks for GetBody. Seeking would not do: the transport may still be
// reading the body after it has returned a response.
func isReplayable(req *http.Request) bool { return !reqbody.Present(req) || req.GetBody != nil }

// rewound returns req with its body at the start again.
func rewound(req *http.Request) (again *http.Request, err error) {
	if !reqbody.Present(req) {
		return req, nil
	}
	again = req.WithContext(req.Context())
	again.Body, err = req.GetBody()
	return again, err
}
