package redisstore_test

import (
	"context"
	"net"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/contrib/redisstore"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/servertest"
	"tripkit.example/tripkit/internal/testkit"
)

func TestARingIsRefused(t *testing.T) {
	ring := redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": servertest.Redis(t).Addr()}})
	defer ring.Close()
	dbtest.Names(t, errorOf(redisstore.NewCache(ring, redisstore.CacheConfig{})), "Ring")
	dbtest.Names(t, errorOf(redisstore.NewSet(ring, redisstore.SetConfig{})), "Ring")
	dbtest.Names(t, errorOf(redisstore.NewLimiter(ring, redisstore.LimiterConfig{})), "Ring")
}

func TestWrongClientsForACluster(t *testing.T) {
	t.Parallel()
	nodes := servertest.RedisCluster(t, 2)

	t.Run("only the cache refuses one that reads from replicas", func(t *testing.T) {
		client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{nodes[0].Addr()}, RouteRandomly: true})
		defer client.Close()
		dbtest.Names(t, errorOf(redisstore.NewCache(client, redisstore.CacheConfig{})), "RouteRandomly")
		dbtest.Check(t, errorOf(testkit.Must(redisstore.NewSet(client, redisstore.SetConfig{})).Count(t.Context())))
	})

	single := redis.NewClient(&redis.Options{Addr: nodes[0].Addr()})
	defer single.Close()
	t.Run("one node is not listed as the whole", func(t *testing.T) {
		var err error
		for _, failure := range testkit.Must(redisstore.NewCache(single, redisstore.CacheConfig{})).List(t.Context()) {
			err = failure
		}
		dbtest.Names(t, err, "Cluster client")
	})
	t.Run("a key on another node names the cause", func(t *testing.T) {
		set := testkit.Must(redisstore.NewSet(single, redisstore.SetConfig{Job: "a"})) // slot 15495
		dbtest.Names(t, errorOf(set.Count(t.Context())), "Cluster client")

		for name, use := range map[string]func(cache.Store, *cache.Entry) error{
			"a lookup":     func(s cache.Store, e *cache.Entry) error { return errorOf(s.Lookup(t.Context(), e.Key)) },
			"a small body": func(s cache.Store, e *cache.Entry) error { return put(t, s, e, 1) },
			"a large body": func(s cache.Store, e *cache.Entry) error { return put(t, s, e, 1<<20) },
		} {
			for _, node := range nodes { // one of them also refuses the probes
				client := redis.NewClient(&redis.Options{Addr: node.Addr()})
				store, refusals := testkit.Must(redisstore.NewCache(client, redisstore.CacheConfig{Timeout: time.Minute})), 0
				for n := range 20 {
					if err := use(store, storetest.Entry(strconv.Itoa(n), "", "")); err != nil {
						refusals++
						dbtest.Names(t, err, "Cluster client")
					}
				}
				testkit.Equal(t, "refusals of "+name, refusals > 0, true)
				client.Close()
			}
		}
	})
}

func TestLargeBodiesFollowAFailoverBehindOneAddress(t *testing.T) {
	t.Parallel()
	old, promoted := servertest.Redis(t), servertest.Redis(t)
	var primary atomic.Pointer[servertest.Server]
	primary.Store(old)
	client := redis.NewClient(&redis.Options{Dialer: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, primary.Load().Addr())
	}})
	defer client.Close()
	store := testkit.Must(redisstore.NewCache(client, redisstore.CacheConfig{Timeout: time.Minute}))
	dbtest.Check(t, put(t, store, storetest.Entry("before", "", ""), 1<<20))

	host, port, _ := net.SplitHostPort(promoted.Addr())
	dbtest.Check(t, client.Do(t.Context(), "REPLICAOF", host, port).Err())
	primary.Store(promoted)
	dbtest.Eventually(t, func() error { return put(t, store, storetest.Entry("after", "", ""), 1<<20) })
}
