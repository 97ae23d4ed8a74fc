package oteltrip_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"tripkit.example/tripkit/contrib/oteltrip"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

func TestACrawlOfManyHostsNamesOnlyTheFirst(t *testing.T) {
	const hosts = 100_000
	s := newSDK(oteltrip.Config{})
	req := testkit.Get(t.Context(), "http://a.test/")
	for i := range hosts + 1 { // the last goes to the first host again
		req.URL.Host = fmt.Sprintf("h%d.test", i%hosts)
		s.Emit(req, transport.Event{Kind: transport.EventCacheMiss, Status: 200})
	}
	byHost := s.totals(t, "tripkit.cache.requests", "server.address")
	testkit.Equal(t, "series", len(s.series(t)), 51)
	testkit.Equal(t, "first host", byHost["h0.test"], 2)
	testkit.Equal(t, "other hosts", byHost["_OTHER"], hosts-50)
}

func TestArbitraryEventsMakeBoundedSeriesAndAllCount(t *testing.T) {
	const workers, each, bound = 4, 10_000, 300
	kinds := []transport.Kind{transport.EventCacheMiss, transport.EventCacheBypass}
	s := newSDK(oteltrip.Config{MaxLabelSets: bound})
	var group sync.WaitGroup
	for seed := range uint64(workers) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			req := testkit.Get(t.Context(), "http://a.test/")
			for i := range each {
				req.Method, req.URL.Host = fmt.Sprint("M", random.Int()), fmt.Sprintf("a.test:%d", random.IntN(65536))
				s.Emit(req, transport.Event{Kind: kinds[i%2], Status: random.IntN(2000) - 500, Reason: fmt.Sprint(random.Int())})
			}
		})
	}
	group.Wait()
	if got := len(s.series(t)); got < bound || got > bound+len(kinds) {
		t.Errorf("got %d series, want %d and an overflow for each kind", got, bound)
	}
	testkit.Equal(t, "outcomes", fmt.Sprint(s.totals(t, "tripkit.cache.requests", "tripkit.outcome")), "map[bypass:20000 miss:20000]")
	testkit.Equal(t, "overflowed", s.totals(t, "tripkit.cache.requests", "tripkit.overflow")["true"], workers*each-bound)
}
