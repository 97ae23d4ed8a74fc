package main

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/testkit"
)

// The peer is a bare client, so the ratio is the share of its throughput that we keep.
func BenchmarkUncacheableOverLoopback(b *testing.B) {
	o := newOrigin(1<<10, uncacheable)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		maps.Copy(w.Header(), o.header)
		_, _ = w.Write(o.body)
	}))
	defer server.Close()
	for _, store := range []string{"memory", "disk", "memory in use", "disk in use"} {
		for _, goroutines := range []int{1, 64} {
			b.Run(store+"/"+plural(goroutines, "goroutine")+"/"+ours, func(b *testing.B) {
				base := &http.Transport{MaxIdleConnsPerHost: goroutines}
				defer base.CloseIdleConnections()
				kit := newKit(b, strings.HasPrefix(store, "disk"))
				if strings.HasSuffix(store, "in use") {
					fill(b, contender{ours, func(_ *testing.B, base http.RoundTripper) http.RoundTripper { return kit.Wrap(base) }}, 100)
				}
				through := func(stack http.RoundTripper) *rival {
					c := newCaller(b, stack, len(o.body))
					c.req = testkit.Get(b.Context(), server.URL, "Accept: application/json", "User-Agent: bench/1.0")
					return &rival{crowd: c.crowdOf(goroutines)}
				}
				takeTurns(b, through(kit.Wrap(base)), through(base))
				aimFor(b, 0.9)
			})
		}
	}
}

// turn is long enough to hold several garbage collections, and to make starting the goroutines negligible.
const turn = 2048

type rival struct {
	crowd       *crowd
	took        time.Duration
	allocations uint64
}

func (r *rival) takeTurn() {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	r.crowd.run(scaled(turn), (*caller).fetchItem)
	r.took += time.Since(start)
	runtime.ReadMemStats(&after)
	r.allocations += after.Mallocs - before.Mallocs
}

func (r *rival) report(b *testing.B, prefix string) {
	steps := float64(b.N * scaled(turn))
	b.ReportMetric(float64(r.took)/steps, prefix+"ns/op")
	b.ReportMetric(float64(r.allocations)/steps, prefix+"allocs/op")
}

// takeTurns alternates the two many times a second, since the machine's speed drifts
// by more than they differ.
func takeTurns(b *testing.B, we, they *rival) {
	for _, r := range []*rival{we, they} {
		r.crowd.run(scaled(turn), (*caller).fetchItem) // opens the connections
	}
	for b.Loop() {
		we.takeTurn()
		they.takeTurn()
	}
	we.report(b, "")
	they.report(b, barePrefix)
}
