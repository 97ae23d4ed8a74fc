package redisstore

import (
	"cmp"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/dbcache"
)

// CacheConfig configures [NewCache]. A zero field means the default.
type CacheConfig struct {
	// Prefix begins every key. The default is "tripkit".
	Prefix string
	// Expiry is how long Redis keeps an entry after it was last stored or
	// revalidated, fresh or not. The default is 7 days. To bound the size, set
	// maxmemory on the server.
	Expiry time.Duration
	// MaxBodyBytes is the largest body that is stored. The default is 64 MiB.
	MaxBodyBytes int64
	// Timeout bounds each round trip, which carries up to about 1 MiB. Once it has
	// run out, calls fail at once until Redis answers again. The default is a second.
	Timeout time.Duration
}

// NewCache returns a cache store in Redis. A hit on a body of up to 255 KiB is one
// round trip, and a larger body moves in chunks. It needs no closing.
func NewCache(client redis.UniversalClient, config CacheConfig) (cache.Store, error) {
	switch {
	case config.Expiry < 0:
		return nil, errors.New("redisstore: Expiry is negative")
	case config.MaxBodyBytes < 0:
		return nil, errors.New("redisstore: MaxBodyBytes is negative")
	}
	server, err := newServer(client, config.Prefix, cmp.Or(config.Timeout, time.Second))
	if err != nil {
		return nil, err
	}
	if readsReplicas(client) {
		return nil, errReplicaReads
	}
	backend := &backend{server: server, expiry: cmp.Or(config.Expiry, 7*24*time.Hour)}
	return dbcache.New(backend, server.endpoint, cmp.Or(config.MaxBodyBytes, 64<<20)), nil
}

// A backend is a [dbcache.Backend].
type backend struct {
	server
	expiry time.Duration
}
