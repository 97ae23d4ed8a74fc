package main

import (
	"net/http"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/gocolly/colly/v2"
	"github.com/gocolly/colly/v2/storage"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"tripkit.example/tripkit/contrib/mongostore"
	"tripkit.example/tripkit/contrib/redisstore"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/servertest"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
)

func BenchmarkRetry(b *testing.B) {
	race(b, 2, retriers, func(b *testing.B, who contender) {
		c := newCaller(b, who.wrap(b, newCanned()), 0)
		for b.Loop() {
			c.fetch()
		}
	})
}

func BenchmarkRetryAndLimiter(b *testing.B) {
	contenders := []contender{
		{ours, func(b *testing.B, base http.RoundTripper) http.RoundTripper {
			return ownRetry(b, testkit.Must(ratelimit.New(ratelimit.Config{Rate: unreachedRate, Burst: 1000})).Wrap(base))
		}},
		{"retryablehttp + rate", func(b *testing.B, base http.RoundTripper) http.RoundTripper { return retryable(b, limitedByHand(base)) }},
	}
	for _, count := range []int{1, scaled(100_000)} {
		hosts := make([]string, count)
		for i := range hosts {
			hosts[i] = "host" + strconv.Itoa(i) + ".test"
		}
		b.Run(plural(count, "host"), func(b *testing.B) {
			race(b, 2, contenders, func(b *testing.B, who contender) {
				c, n := newCaller(b, who.wrap(b, newCanned()), 0), 0
				for _, c.req.URL.Host = range hosts { // or a run would time mostly first visits
					c.fetch()
				}
				for b.Loop() {
					n++
					c.req.URL.Host = hosts[n%count]
					c.fetch()
				}
			})
		})
	}
}

func guarded(open func(*testing.B) dedupe.Set) func(*testing.B) {
	return func(b *testing.B) {
		set := open(b)
		c, n := newCaller(b, testkit.Must(dedupe.NewGuard(dedupe.GuardConfig{Set: set})).Wrap(newCanned()), 0), 0
		for b.Loop() {
			n++
			c.fetchItem(n)
		}
		testkit.Equal(b, "marks", testkit.Must(set.Count(b.Context())), int64(n))
	}
}

// collyVisited does what a Collector does for a new URL: hash it, look it up, add it.
func collyVisited(b *testing.B) {
	collector, visited, n := colly.NewCollector(), &storage.InMemoryStorage{}, 0
	_ = collector.SetStorage(visited)
	for b.Loop() {
		n++
		if testkit.Must(collector.HasVisited(address + strconv.Itoa(n))) {
			b.Fatal("a new URL was seen")
		}
		_ = visited.Visited(uint64(n))
	}
	aimFor(b, 2)
}

func BenchmarkGuard(b *testing.B) {
	b.Run("file set", func(b *testing.B) {
		b.Run(ours, guarded(func(b *testing.B) dedupe.Set {
			return closing(b, testkit.Must(dedupe.OpenFile(filepath.Join(b.TempDir(), "seen"))))
		}))
		b.Run("colly", collyVisited)
	})
	b.Run("memory set", func(b *testing.B) {
		b.Run(ours, guarded(func(*testing.B) dedupe.Set { return dedupe.NewMemorySet() }))
		b.Run("colly", collyVisited)
	})
	b.Run("SQLite/"+ours, guarded(func(b *testing.B) dedupe.Set { return openSQLite(b).Set("") }))
	b.Run("Redis/"+ours, guarded(func(b *testing.B) dedupe.Set {
		return testkit.Must(redisstore.NewSet(redisClient(b), redisstore.SetConfig{}))
	}))
	b.Run("MongoDB/"+ours, guarded(func(b *testing.B) dedupe.Set {
		client := testkit.Must(mongo.Connect(options.Client().ApplyURI(servertest.Mongo(b).URL())))
		b.Cleanup(func() { _ = client.Disconnect(b.Context()) })
		return testkit.Must(mongostore.NewSet(client.Database("bench"), mongostore.SetConfig{}))
	}))
}
