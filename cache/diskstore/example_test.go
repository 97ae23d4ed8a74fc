package diskstore_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/transport"
)

// What one run stores, the next one finds.
func ExampleOpen() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
	}))
	defer server.Close()
	dir, _ := os.MkdirTemp("", "cache")
	defer os.RemoveAll(dir)

	run := func() {
		store, err := diskstore.Open(dir, diskstore.Config{MaxBytes: 100 << 20})
		if err != nil {
			panic(err)
		}
		defer store.Close()
		layer, err := cache.New(cache.Config{Store: store})
		if err != nil {
			panic(err)
		}
		defer layer.Close()

		resp, err := (&http.Client{Transport: layer.Wrap(nil)}).Get(server.URL)
		if err != nil {
			panic(err)
		}
		defer resp.Body.Close()
		fmt.Println(transport.ReportOf(resp).Cache)
	}
	run()
	run()
	// Output:
	// miss
	// hit
}
