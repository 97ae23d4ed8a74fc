package cache_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/transport"
)

func fetch(ctx context.Context, client *http.Client, url string) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		log.Fatal(err)
	}
	resp, err := client.Do(req)
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	fmt.Println(transport.ReportOf(resp).Cache, string(body))
}

// Most pages say nothing useful about caching. A TTL speaks for them.
func Example() {
	visits := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		visits++
		fmt.Fprint(w, "visit ", visits)
	}))
	defer server.Close()

	layer, err := cache.New(cache.Config{TTL: time.Hour})
	if err != nil {
		panic(err)
	}
	defer layer.Close()
	client := &http.Client{Transport: layer.Wrap(nil)}

	ctx := context.Background()
	fetch(ctx, client, server.URL)
	fetch(ctx, client, server.URL)
	fetch(cache.WithMode(ctx, cache.Refresh), client, server.URL)
	fetch(cache.WithMode(ctx, cache.Offline), client, server.URL)
	// Output:
	// miss visit 1
	// hit visit 1
	// miss visit 2
	// hit visit 2
}
