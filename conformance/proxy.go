// Package conformance scores the cache, on every store, with the http-cache-tests
// suite from npm. Run "npm install" in this folder, and then its tests.
package conformance

import (
	"context"
	"io"
	"maps"
	"net/http"

	"tripkit.example/tripkit/transport"
)

// proxy sends each request through cache to origin, a host and port, and changes
// as little as net/http allows. httputil.ReverseProxy would not do: it removes
// hop-by-hop fields, and so passes a test on the cache's behalf.
func proxy(origin string, cache transport.Layer) http.Handler {
	stack := cache.Wrap(&http.Transport{
		DisableCompression: true,
		DisableKeepAlives:  true, // or net/http would repeat a GET that the origin drops on purpose
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		out := r.Clone(context.WithoutCancel(r.Context()))
		out.RequestURI, out.Close = "", false
		out.URL.Scheme, out.URL.Host, out.Host = "http", origin, origin
		out.Header.Del("Connection")
		resp, body, err := fetchWhole(stack, out)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		w.Header()["Date"], w.Header()["Content-Type"] = nil, nil // or the server would add its own
		maps.Copy(w.Header(), resp.Header)
		w.WriteHeader(resp.StatusCode)
		_, _ = w.Write(body) // the suite reports what it misses
	})
}

// fetchWhole lets the cache store the body before the client can send its next request.
func fetchWhole(stack http.RoundTripper, req *http.Request) (*http.Response, []byte, error) {
	resp, err := stack.RoundTrip(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return resp, body, err
}
