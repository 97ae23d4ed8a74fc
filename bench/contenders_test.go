package main

import (
	"io"
	"net/http"
	"path/filepath"
	"sync"
	"testing"

	"github.com/failsafe-go/failsafe-go/failsafehttp"
	gregjones "github.com/gregjones/httpcache"
	gregjonesdisk "github.com/gregjones/httpcache/diskcache"
	"github.com/hashicorp/go-retryablehttp"
	"github.com/peterbourgon/diskv"
	"github.com/redis/go-redis/v9"
	sandrolain "github.com/sandrolain/httpcache"
	sandrolaindisk "github.com/sandrolain/httpcache/diskcache"
	sandrolainredis "github.com/sandrolain/httpcache/redis"
	"golang.org/x/time/rate"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/contrib/redisstore"
	"tripkit.example/tripkit/contrib/sqlitestore"
	"tripkit.example/tripkit/internal/servertest"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

func closing[T io.Closer](b *testing.B, closer T) T {
	b.Cleanup(func() { _ = closer.Close() })
	return closer
}

func ourCache(open func(*testing.B) cache.Store) contender {
	return contender{ours, func(b *testing.B, base http.RoundTripper) http.RoundTripper {
		return closing(b, testkit.Must(cache.New(cache.Config{Store: open(b)}))).Wrap(base)
	}}
}

func ourDisk(config diskstore.Config) contender {
	return ourCache(func(b *testing.B) cache.Store { return closing(b, testkit.Must(diskstore.Open(b.TempDir(), config))) })
}

// A kitOpener makes a Kit for one benchmark.
type kitOpener func(*testing.B) *tripkit.Kit

func newKit(b *testing.B, config tripkit.Config) *tripkit.Kit {
	return closing(b, testkit.Must(tripkit.New(config)))
}

func memoryKit(b *testing.B) *tripkit.Kit { return newKit(b, tripkit.Config{}) }
func diskKit(b *testing.B) *tripkit.Kit   { return newKit(b, tripkit.Config{CacheDir: b.TempDir()}) }

func redisKit(b *testing.B) *tripkit.Kit {
	return newKit(b, tripkit.Config{Cache: cache.Config{Store: ourRedis(b)}})
}

func ourKit(open kitOpener) contender {
	return contender{ours, func(b *testing.B, base http.RoundTripper) http.RoundTripper { return open(b).Wrap(base) }}
}

func gregjonesOn(name string, open func(*testing.B) gregjones.Cache) contender {
	return contender{name, func(b *testing.B, base http.RoundTripper) http.RoundTripper {
		stack := gregjones.NewTransport(open(b))
		stack.Transport = base
		return stack
	}}
}

func sandrolainOn(name string, open func(*testing.B) sandrolain.Cache) contender {
	return contender{name, func(b *testing.B, base http.RoundTripper) http.RoundTripper {
		stack := sandrolain.NewTransport(open(b))
		stack.Transport = base
		return stack
	}}
}

func bareDiskv(b *testing.B) *diskv.Diskv { return diskv.New(diskv.Options{BasePath: b.TempDir()}) }

func redisClient(b *testing.B) *redis.Client {
	return closing(b, redis.NewClient(&redis.Options{Addr: startRedis(b), ContextTimeoutEnabled: true}))
}

func ourRedis(b *testing.B) cache.Store {
	return testkit.Must(redisstore.NewCache(redisClient(b), redisstore.CacheConfig{}))
}

func startRedis(b *testing.B) string { return servertest.Redis(b, "--appendonly", "no").Addr() }

func openSQLite(b *testing.B) *sqlitestore.DB {
	return closing(b, testkit.Must(sqlitestore.Open(filepath.Join(b.TempDir(), "db"), sqlitestore.Config{})))
}

func ownRetry(_ *testing.B, base http.RoundTripper) http.RoundTripper {
	return testkit.Must(retry.New(retry.Config{})).Wrap(base)
}

func retryable(_ *testing.B, base http.RoundTripper) http.RoundTripper {
	client := retryablehttp.NewClient()
	client.Logger, client.HTTPClient.Transport = nil, base
	return &retryablehttp.RoundTripper{Client: client}
}

func failsafe(_ *testing.B, base http.RoundTripper) http.RoundTripper {
	return failsafehttp.NewRoundTripper(base, failsafehttp.NewRetryPolicyBuilder().Build())
}

// unreachedRate makes limiters do their arithmetic without making anyone wait.
const unreachedRate = 1e9

// limitedByHand is the limiter that people write around x/time/rate.
func limitedByHand(base http.RoundTripper) http.RoundTripper {
	var mu sync.Mutex
	hosts := map[string]*rate.Limiter{}
	return transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		mu.Lock()
		limiter := hosts[req.URL.Host]
		if limiter == nil {
			limiter = rate.NewLimiter(unreachedRate, 1000)
			hosts[req.URL.Host] = limiter
		}
		mu.Unlock()
		if err := limiter.Wait(req.Context()); err != nil {
			return nil, err
		}
		return base.RoundTrip(req)
	})
}

func withRetryAndRate(name string, top contender) contender {
	return contender{name + " + retryablehttp + rate", func(b *testing.B, base http.RoundTripper) http.RoundTripper {
		return top.wrap(b, retryable(b, limitedByHand(base)))
	}}
}

var (
	gregjonesMemory = gregjonesOn("gregjones", func(*testing.B) gregjones.Cache { return gregjones.NewMemoryCache() })
	gregjonesDisk   = gregjonesOn("gregjones diskcache", func(b *testing.B) gregjones.Cache { return gregjonesdisk.New(b.TempDir()) })
	gregjonesBare   = gregjonesOn("gregjones without memory", func(b *testing.B) gregjones.Cache { return gregjonesdisk.NewWithDiskv(bareDiskv(b)) })
	sandrolainRedis = sandrolainOn("sandrolain", func(b *testing.B) sandrolain.Cache {
		return testkit.Must(sandrolainredis.New(sandrolainredis.Config{Address: startRedis(b)}))
	})

	inMemory = []contender{
		ourCache(func(*testing.B) cache.Store { return nil }),
		gregjonesMemory,
		sandrolainOn("sandrolain", func(*testing.B) sandrolain.Cache { return sandrolain.NewMemoryCache() }),
	}
	onDisk = []contender{
		ourDisk(diskstore.Config{}), gregjonesDisk, gregjonesBare,
		sandrolainOn("sandrolain diskcache", func(b *testing.B) sandrolain.Cache { return sandrolaindisk.New(b.TempDir()) }),
	}
	onDiskAlone = []contender{
		ourDisk(diskstore.Config{MemoryBytes: -1}), gregjonesBare,
		sandrolainOn("sandrolain without memory", func(b *testing.B) sandrolain.Cache { return sandrolaindisk.NewWithDiskv(bareDiskv(b)) }),
	}
	inRedis  = []contender{ourCache(ourRedis), sandrolainRedis}
	inSQLite = []contender{ourCache(func(b *testing.B) cache.Store { return openSQLite(b).Cache() })}

	wholeStacks         = []contender{ourKit(diskKit), withRetryAndRate("gregjones", gregjonesDisk)}
	wholeStacksInMemory = []contender{ourKit(memoryKit), withRetryAndRate("gregjones", gregjonesMemory)}
	wholeStacksOnRedis  = []contender{ourKit(redisKit), withRetryAndRate("sandrolain", sandrolainRedis)}

	retriers = []contender{{ours, ownRetry}, {"retryablehttp", retryable}, {"failsafe-go", failsafe}, unwrapped(floor)}
)

func unwrapped(name string) contender {
	return contender{name, func(_ *testing.B, base http.RoundTripper) http.RoundTripper { return base }}
}
