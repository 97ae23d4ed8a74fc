package tripkit_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

func Example() {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Cache-Control", "max-age=60")
		fmt.Fprint(w, "hello")
	}))
	defer server.Close()

	kit, err := tripkit.New(tripkit.Config{
		Retry:     retry.Config{BaseDelay: 10 * time.Millisecond},
		RateLimit: ratelimit.Config{Rate: 20},
	})
	if err != nil {
		panic(err)
	}
	defer kit.Close()
	client := kit.Client(&http.Client{Timeout: time.Minute})

	for range 2 {
		resp, err := client.Get(server.URL)
		if err != nil {
			panic(err)
		}
		body, _ := io.ReadAll(resp.Body)
		resp.Body.Close()
		report := transport.ReportOf(resp)
		fmt.Printf("%s: %s after %d attempts\n", body, report.Cache, report.Attempts)
	}
	// Output:
	// hello: miss after 2 attempts
	// hello: hit after 0 attempts
}
