package oteltrip_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/contrib/oteltrip"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

// A traced client has a Kit and otelhttp in front of a slow, cacheable origin.
type traced struct {
	*sdk
	http.RoundTripper
	requests atomic.Int64
}

func newTraced(t *testing.T, protocol testkit.Protocol, otelhttpAbove bool) *traced {
	c := &traced{sdk: newSDK(oteltrip.Config{})}
	base := testkit.Serve(t, protocol, func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(time.Second)
		if r.Header.Get("Traceparent") == "" {
			t.Error("the trace did not reach the origin")
		}
		if c.requests.Add(1) == 1 && r.URL.Path == "/flaky" {
			testkit.Answer(w, http.StatusServiceUnavailable)
			return
		}
		testkit.Answer(w, http.StatusOK, "Cache-Control: max-age=60")
		io.WriteString(w, "hello")
	})
	kit := testkit.Must(tripkit.New(tripkit.Config{Observer: c.Observer, Retry: retry.Config{NoJitter: true}}))
	t.Cleanup(func() { kit.Close() })
	tracing := transport.LayerFunc(func(next http.RoundTripper) http.RoundTripper {
		return otelhttp.NewTransport(next, otelhttp.WithTracerProvider(c.tracers), otelhttp.WithMeterProvider(c.meters),
			otelhttp.WithPropagators(propagation.TraceContext{}))
	})
	c.RoundTripper = transport.Chain(base, kit, tracing)
	if otelhttpAbove {
		c.RoundTripper = transport.Chain(base, tracing, kit)
	}
	return c
}

func eventNames(spans []sdktrace.ReadOnlySpan) string {
	var all [][]string
	for _, span := range spans {
		var names []string
		for _, event := range span.Events() {
			names = append(names, event.Name[len("tripkit."):])
		}
		all = append(all, names)
	}
	return fmt.Sprint(all)
}

func TestEventsLandOnTheSpanAboveTheKit(t *testing.T) {
	for name, c := range map[string]struct {
		above   bool
		spans   string // in the order of their ends, so the caller's is last
		seconds string // that otelhttp timed, by status
	}{
		"otelhttp above": {true, "[[retry.scheduled cache.miss cache.stored] [cache.hit] []]", "map[200:2.5]"},
		"otelhttp below": {false, "[[] [] [retry.scheduled cache.miss cache.stored cache.hit]]", "map[200:1 503:1]"},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.EachProtocol(t, func(t *testing.T, protocol testkit.Protocol) {
				client := newTraced(t, protocol, c.above)
				client.inSpan(func(ctx context.Context) {
					for _, want := range []transport.CacheOutcome{transport.CacheMiss, transport.CacheHit} {
						page := testkit.Fetch(t, client, testkit.Get(ctx, "http://a.test/flaky"))
						testkit.Equal(t, "body", page.Text, "hello")
						testkit.Equal(t, "outcome", transport.ReportOf(page.Response).Cache, want)
					}
				})
				testkit.Equal(t, "spans", eventNames(client.spans.Ended()), c.spans)
				testkit.Equal(t, "otelhttp", fmt.Sprint(client.totals(t, "http.client.request.duration", "http.response.status_code")), c.seconds)
				testkit.Equal(t, "lookups", fmt.Sprint(client.totals(t, "tripkit.cache.requests", "tripkit.outcome")), "map[hit:1 miss:1]")
				testkit.Equal(t, "saved", fmt.Sprint(client.totals(t, "tripkit.cache.saved", "server.address")), "map[a.test:5]")
				testkit.Equal(t, "backoff", fmt.Sprint(client.totals(t, "tripkit.retry.wait.duration", "http.response.status_code")), "map[503:0.5]")
			})
		})
	}
}

func TestRequestsOfDifferentTracesAreStillJoined(t *testing.T) {
	for name, above := range map[string]bool{"otelhttp above": true, "otelhttp below": false} {
		t.Run(name, func(t *testing.T) {
			testkit.EachProtocol(t, func(t *testing.T, protocol testkit.Protocol) {
				client := newTraced(t, protocol, above)
				var crowd sync.WaitGroup
				for range 20 {
					crowd.Go(func() {
						client.inSpan(func(ctx context.Context) {
							page, err := testkit.Try(client, testkit.Get(ctx, "http://a.test/"))
							testkit.Equal(t, "answer", fmt.Sprint(page.Text, err), "hello<nil>")
						})
					})
				}
				crowd.Wait()
				testkit.Equal(t, "origin requests", client.requests.Load(), 1)
				testkit.Equal(t, "joined", client.totals(t, "tripkit.dedupe.duplicates", "tripkit.outcome")["coalesced"], 19)
			})
		})
	}
}
