package transporttest_test

import (
	"net/http"
	"testing"

	"tripkit.example/tripkit/transport"
	"tripkit.example/tripkit/transport/transporttest"
)

func addUserAgent(next http.RoundTripper) http.RoundTripper {
	return transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		req = req.Clone(req.Context()) // the caller's is never changed
		req.Header.Set("User-Agent", "shop-bot")
		return next.RoundTrip(req)
	})
}

// Chain passes on CloseIdleConnections, which the contract asks for.
var userAgent = transport.LayerFunc(func(next http.RoundTripper) http.RoundTripper {
	return transport.Chain(next, transport.LayerFunc(addUserAgent))
})

func checkUserAgent(t *testing.T) {
	transporttest.TestLayer(t, func(*testing.T, transport.Observer) transport.Layer { return userAgent })
}

func Example() {
	_ = checkUserAgent // call it from a test
}
