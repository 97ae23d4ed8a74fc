package conformance

import (
	"path/filepath"
	"testing"

	"github.com/gregjones/httpcache"
	"github.com/redis/go-redis/v9"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/cache/httpcachestore"
	"tripkit.example/tripkit/contrib/redisstore"
	"tripkit.example/tripkit/contrib/sqlitestore"
	"tripkit.example/tripkit/internal/servertest"
	"tripkit.example/tripkit/internal/testkit"
)

var stores = map[string]func(*testing.T) cache.Store{
	"memory": func(*testing.T) cache.Store { return nil },
	"disk": func(t *testing.T) cache.Store {
		store := testkit.Must(diskstore.Open(t.TempDir(), diskstore.Config{}))
		t.Cleanup(func() { _ = store.Close() })
		return store
	},
	"httpcache": func(*testing.T) cache.Store {
		return testkit.Must(httpcachestore.New(httpcache.NewMemoryCache(), httpcachestore.Config{}))
	},
	"sqlite": func(t *testing.T) cache.Store {
		db := testkit.Must(sqlitestore.Open(filepath.Join(t.TempDir(), "db"), sqlitestore.Config{}))
		t.Cleanup(func() { _ = db.Close() })
		return db.Cache()
	},
	"redis": func(t *testing.T) cache.Store {
		client := redis.NewClient(&redis.Options{Addr: servertest.Redis(t).Addr()})
		t.Cleanup(func() { _ = client.Close() })
		return testkit.Must(redisstore.NewCache(client, redisstore.CacheConfig{}))
	},
}
