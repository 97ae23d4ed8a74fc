package httpcachestore_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/gregjones/httpcache"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/httpcachestore"
	"tripkit.example/tripkit/transport"
)

// What httpcache stored is not downloaded again.
func ExampleNew() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader("page"))
	}))
	defer server.Close()
	get := func(rt http.RoundTripper) *http.Response {
		resp, err := (&http.Client{Transport: rt}).Get(server.URL)
		if err != nil {
			panic(err)
		}
		defer resp.Body.Close()
		_, _ = io.Copy(io.Discard, resp.Body)
		return resp
	}
	backend := httpcache.NewMemoryCache()
	get(httpcache.NewTransport(backend))

	store, err := httpcachestore.New(backend, httpcachestore.Config{})
	if err != nil {
		panic(err)
	}
	layer, err := cache.New(cache.Config{Store: store})
	if err != nil {
		panic(err)
	}
	defer layer.Close()
	fmt.Println(transport.ReportOf(get(layer.Wrap(nil))).Cache)
	// Output: revalidated
}
