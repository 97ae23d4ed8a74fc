package dedupe_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/transport"
)

func Example() {
	server := httptest.NewServer(http.HandlerFunc(hello))
	defer server.Close()

	// With dedupe.OpenFile for a set, the next run would skip these pages too.
	guard, err := dedupe.NewGuard(dedupe.GuardConfig{Set: dedupe.NewMemorySet(), IgnoreParams: []string{"utm_*"}})
	if err != nil {
		log.Panic(err)
	}
	coalescer, _ := dedupe.NewCoalescer(dedupe.CoalescerConfig{})
	client := &http.Client{Transport: transport.Chain(nil, guard, coalescer)}

	for _, path := range []string{"/item?a=1&b=2", "/item?b=2&a=1&utm_source=mail", "/item?a=2"} {
		resp, err := client.Get(server.URL + path)
		if errors.Is(err, dedupe.ErrSeen) {
			fmt.Println("skipped", path)
			continue
		} else if err != nil {
			log.Panic(err)
		}
		io.Copy(io.Discard, resp.Body) // a page is marked once it has arrived whole
		resp.Body.Close()
		fmt.Println("fetched", path)
	}
	// Output:
	// fetched /item?a=1&b=2
	// skipped /item?b=2&a=1&utm_source=mail
	// fetched /item?a=2
}
