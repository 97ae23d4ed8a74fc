package testkit

import (
	"io"
	"math/rand/v2"
	"net/http"
	"testing"
	"testing/synctest"

	"tripkit.example/tripkit/transport"
)

// EachProtocol runs test once for each protocol, in a synctest bubble.
func EachProtocol(t *testing.T, test func(*testing.T, Protocol)) {
	for _, protocol := range []Protocol{HTTP1, HTTP2} {
		t.Run(string(protocol), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, protocol) })
		})
	}
}

// Answer writes a status, with header lines written as "Name: value".
func Answer(w http.ResponseWriter, status int, lines ...string) {
	AddLines(w.Header(), lines...)
	w.WriteHeader(status)
}

// Instant returns a base for benchmarks, whose every answer is a 200 with 12
// ordinary headers. The header and the body are shared, so only read them.
func Instant() http.RoundTripper {
	header := http.Header{}
	AddLines(header, "Accept-Ranges: bytes", "Cache-Control: no-cache", "Content-Length: 0", "Content-Type: text/html",
		"Date: Sat, 01 Jan 2000 00:00:00 GMT", `ETag: "1"`, "Last-Modified: Fri, 31 Dec 1999 00:00:00 GMT", "Server: nginx",
		"Vary: Accept-Encoding", "X-Content-Type-Options: nosniff", "X-Frame-Options: DENY", "X-Request-Id: 1")
	body := io.NopCloser(http.NoBody)
	return transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Header: header, Body: body, Request: req}, nil
	})
}

// Drive sends the requests in turn for as long as next reports true.
func Drive(b *testing.B, rt http.RoundTripper, next func() bool, requests ...*http.Request) {
	for i := rand.N(len(requests)); next(); i++ {
		resp, err := rt.RoundTrip(requests[i%len(requests)])
		if err != nil {
			b.Error(err)
			return
		}
		resp.Body.Close()
	}
}
