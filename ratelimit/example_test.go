package ratelimit_test

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"tripkit.example/tripkit/ratelimit"
)

func Example() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	}))
	defer server.Close()

	limiter, err := ratelimit.New(ratelimit.Config{
		Rate:        5,
		MaxInFlight: 2,
		Hosts:       []ratelimit.Rule{{Pattern: "*.example.com", Rate: 0.5}},
	})
	if err != nil {
		log.Panic(err)
	}
	client := &http.Client{Transport: limiter.Wrap(http.DefaultTransport)}

	for range 2 {
		resp, err := client.Get(server.URL)
		if refusal, ok := errors.AsType[*ratelimit.WaitError](err); ok {
			fmt.Println("not sent; come back in", refusal.Wait.Round(time.Minute))
		} else if err == nil {
			fmt.Println(resp.Status)
			resp.Body.Close()
		}
	}
	// Output:
	// 429 Too Many Requests
	// not sent; come back in 1h0m0s
}
