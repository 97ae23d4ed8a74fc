package retry_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

func failingTwice() *httptest.Server {
	var requests atomic.Int32
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) <= 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
}

func Example() {
	server := failingTwice()
	defer server.Close()

	retrier, err := retry.New(retry.Config{MaxAttempts: 3, BaseDelay: 10 * time.Millisecond})
	if err != nil {
		log.Panic(err)
	}
	client := &http.Client{Transport: retrier.Wrap(http.DefaultTransport)}

	resp, err := client.Get(server.URL)
	if err != nil {
		log.Panic(err)
	}
	defer resp.Body.Close()
	fmt.Println(resp.Status, "at attempt", transport.ReportOf(resp).Attempts)
	// Output: 200 OK at attempt 3
}

// A POST is repeated only if something vouches for it.
func ExampleWithIdempotent() {
	server := failingTwice()
	defer server.Close()
	retrier, _ := retry.New(retry.Config{BaseDelay: 10 * time.Millisecond})
	client := &http.Client{Transport: retrier.Wrap(nil)}

	for _, ctx := range []context.Context{context.Background(), retry.WithIdempotent(context.Background())} {
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, strings.NewReader("{ viewer { name } }"))
		resp, err := client.Do(req)
		if err != nil {
			log.Panic(err)
		}
		resp.Body.Close()
		fmt.Println(resp.StatusCode, "at attempt", transport.ReportOf(resp).Attempts)
	}
	// Output:
	// 503 at attempt 1
	// 200 at attempt 2
}
