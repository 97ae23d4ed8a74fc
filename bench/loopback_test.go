package main

import (
	"cmp"
	"context"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

// The peer is a bare client, so the ratio is the share of its throughput that we keep.
func BenchmarkUncacheableOverLoopback(b *testing.B) {
	o := newOrigin(1<<10, uncacheable)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		maps.Copy(w.Header(), o.header)
		_, _ = w.Write(o.body)
	}))
	defer server.Close()
	for _, setup := range []struct {
		name    string
		open    func(*testing.B) *tripkit.Kit
		entries int
		token   bool
	}{
		{"memory", memoryKit, 0, false},
		{"disk", diskKit, 0, false},
		{"memory in use", memoryKit, 100, false},
		{"disk in use", diskKit, 100, false},
		{"disk in use with a token", diskKit, 100, true},
		{"large disk cache", diskKit, scaled(20_000), false},
		{"large disk cache beside a writer", diskKitBesideAWriter, scaled(20_000), false},
	} {
		getItem := func(c *caller, n int) { // as a program does, with a new request each time
			c.req = testkit.Must(http.NewRequestWithContext(c.req.Context(), http.MethodGet, server.URL+"/v1/items/"+strconv.Itoa(n), nil))
			c.req.Header.Set("Accept", "application/json")
			c.req.Header.Set("User-Agent", "bench/1.0")
			if setup.token {
				c.req.Header.Set("Authorization", "Bearer 0123456789abcdefghijklmnopqrstuvwxyzABCD")
			}
			c.fetch()
		}
		for _, goroutines := range []int{1, 64} {
			b.Run(setup.name+"/"+plural(goroutines, "goroutine")+"/"+ours, func(b *testing.B) {
				base := &http.Transport{MaxIdleConnsPerHost: goroutines}
				defer base.CloseIdleConnections()
				kit := setup.open(b)
				newCaller(b, kit.Wrap(newOrigin(1<<10, fresh)), 1<<10).fetchItems(setup.entries)
				through := func(client *http.Client) func() sample {
					c := newCaller(b, transport.RoundTripperFunc(client.Do), len(o.body)).crowdOf(goroutines)
					return func() sample { return c.takeTurn(getItem) }
				}
				bare := &http.Client{Transport: base}
				takeTurns(b, through(kit.Client(bare)), through(bare))
				aimFor(b, 0.9)
			})
		}
	}
}

// diskKitBesideAWriter shares its folder with a Kit that stores 20 new pages a second, as another process would.
func diskKitBesideAWriter(b *testing.B) *tripkit.Kit {
	config := tripkit.Config{CacheDir: b.TempDir()}
	crawler := newCaller(b, newKit(b, config).Wrap(newOrigin(1<<10, fresh)), 1<<10)
	crawler.req = testkit.Get(context.Background(), "https://other.site.test/")
	var crawl sync.WaitGroup
	b.Cleanup(crawl.Wait)
	crawl.Go(func() {
		for n := 0; b.Context().Err() == nil; n++ {
			crawler.fetchItem(n)
			time.Sleep(time.Second / 20)
		}
	})
	return newKit(b, config)
}

// turn is long enough to hold several garbage collections, and to make starting the goroutines negligible.
const turn = 2048

func (c *crowd) takeTurn(step func(*caller, int)) sample {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start, steps := time.Now(), scaled(turn)
	c.run(steps, step)
	took := time.Since(start)
	runtime.ReadMemStats(&after)
	return sample{took.Seconds() / float64(steps), math.Round(float64(after.Mallocs-before.Mallocs) / float64(steps))}
}

// takeTurns alternates the two, since the machine's speed drifts by more than they differ.
// It reports the pair of turns with the median ratio.
func takeTurns(b *testing.B, we, they func() sample) {
	var pairs [][2]sample
	we() // opens the connections, which both use
	for b.Loop() {
		pairs = append(pairs, [2]sample{we(), they()})
	}
	median := middle(pairs, func(x, y [2]sample) int { return cmp.Compare(x[0].seconds/x[1].seconds, y[0].seconds/y[1].seconds) })
	for i, prefix := range []string{"", barePrefix} {
		b.ReportMetric(median[i].seconds*1e9, prefix+"ns/op")
		b.ReportMetric(median[i].allocations, prefix+"allocs/op")
	}
}
