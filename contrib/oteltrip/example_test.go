package oteltrip_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/contrib/oteltrip"
)

// With otelhttp above the Kit, each call is one span, whose events say what the layers did.
func Example() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=60")
		io.WriteString(w, "hello")
	}))
	defer site.Close()
	spans := tracetest.NewSpanRecorder()
	tracers := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))

	observer, err := oteltrip.New(oteltrip.Config{})
	if err != nil {
		log.Panic(err)
	}
	kit, err := tripkit.New(tripkit.Config{Observer: observer})
	if err != nil {
		log.Panic(err)
	}
	defer kit.Close()
	client := &http.Client{Transport: otelhttp.NewTransport(kit.Wrap(nil), otelhttp.WithTracerProvider(tracers))}

	for range 2 {
		resp, err := client.Get(site.URL)
		if err != nil {
			log.Panic(err)
		}
		io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
	}
	for i, span := range spans.Ended() {
		for _, event := range span.Events() {
			fmt.Println("call", i+1, event.Name)
		}
	}
	// Output:
	// call 1 tripkit.cache.miss
	// call 1 tripkit.cache.stored
	// call 2 tripkit.cache.hit
}
