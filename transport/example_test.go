package transport_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"tripkit.example/tripkit/transport"
)

func ExampleChain() {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()

	announce := func(name string) transport.Layer {
		return transport.LayerFunc(func(next http.RoundTripper) http.RoundTripper {
			return transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
				fmt.Println(name)
				return next.RoundTrip(req)
			})
		})
	}
	client := &http.Client{Transport: transport.Chain(nil, announce("outer"), announce("inner"))}
	if resp, err := client.Get(server.URL); err == nil {
		resp.Body.Close()
	}
	// Output:
	// outer
	// inner
}
