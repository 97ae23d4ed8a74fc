package redisstore_test

import (
	"fmt"
	"testing"

	"github.com/redis/go-redis/v9"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/contrib/redisstore"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
)

func startInMemory(b *testing.B) *redis.Client {
	_, client := start(b, "--appendonly", "no", "--maxmemory-policy", "volatile-lru")
	return client
}

func BenchmarkCache(b *testing.B) {
	dbtest.Sizes(b, func(b *testing.B, entries int) {
		client := startInMemory(b)
		store := testkit.Must(redisstore.NewCache(client, redisstore.CacheConfig{}))
		dbtest.BenchmarkCache(b, store, entries, func() cache.Store {
			used := client.InfoMap(b.Context(), "memory").Item("Memory", "used_memory")
			dbtest.Check(b, client.ConfigSet(b.Context(), "maxmemory", used).Err())
			return store
		})
	})
}

func BenchmarkSet(b *testing.B) {
	dbtest.Sizes(b, func(b *testing.B, entries int) {
		dbtest.BenchmarkSet(b, testkit.Must(redisstore.NewSet(startInMemory(b), redisstore.SetConfig{})), entries)
	})
}

func BenchmarkLimiter(b *testing.B) {
	limiter := testkit.Must(redisstore.NewLimiter(startInMemory(b), redisstore.LimiterConfig{}))
	dbtest.Concurrently(b, "reserve", func(b *testing.B, n int) error {
		return errorOf(limiter.Reserve(b.Context(), ratelimit.Turn{Key: fmt.Sprint(n % 1000), Rate: 40, Burst: 1}))
	})
}
