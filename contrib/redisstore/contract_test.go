package redisstore_test

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/contrib/redisstore"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/dedupe/settest"
	"tripkit.example/tripkit/internal/servertest"
	"tripkit.example/tripkit/internal/testkit"
)

func TestContractsOnOneServer(t *testing.T) {
	t.Parallel()
	_, client := start(t)
	testContracts(t, client)
}

func TestContractsOnAClusterOverRESP2(t *testing.T) {
	t.Parallel()
	nodes := servertest.RedisCluster(t, 3)
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{nodes[0].Addr()}, Protocol: 2})
	defer client.Close()
	testContracts(t, client)
}

func testContracts(t *testing.T, client redis.UniversalClient) {
	// Unescaped, these braces would spread the keys of one script over several slots.
	prefix := func(t *testing.T) string { return "{}" + t.Name() }
	storetest.TestStore(t, func(t *testing.T) cache.Store {
		return testkit.Must(redisstore.NewCache(client, redisstore.CacheConfig{Prefix: prefix(t), Timeout: time.Minute}))
	})
	settest.TestSet(t, func(t *testing.T) dedupe.Set {
		return testkit.Must(redisstore.NewSet(client, redisstore.SetConfig{Prefix: prefix(t), Job: "}", Lease: time.Second}))
	})
	testLimiter(t, func(t *testing.T) *redisstore.Limiter {
		return testkit.Must(redisstore.NewLimiter(client, redisstore.LimiterConfig{Prefix: prefix(t), Timeout: time.Minute}))
	})
}
