// Package tripkit puts a cache, retries, a rate limiter and deduplication on any
// [http.Client].
//
// A [Kit] is the ready-made stack. Its layers, outermost first, are the guard, the
// coalescer, the cache, retry and the limiter. Each also works alone, or in a
// chain of your own: see [transport.Chain].
package tripkit

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

// Config configures a [Kit]. The zero Config is a safe stack with a bounded
// memory cache, which paces itself only when a server asks.
type Config struct {
	// CacheDir keeps the cache on disk, in this folder, in place of Cache.Store.
	CacheDir string
	// Disk sets the limits of CacheDir.
	Disk diskstore.Config
	// Identity names credentials that are added below the Kit, such as by an oauth2
	// transport or a client certificate. Without a name, responses fetched with them
	// are not stored, shared or marked. It applies to each layer that has none of its own.
	Identity string

	Cache     cache.Config
	Retry     retry.Config
	RateLimit ratelimit.Config
	Coalesce  dedupe.CoalescerConfig
	// Guard configures the guard. There is none unless its Set is given.
	Guard dedupe.GuardConfig

	// Observer receives the events of every layer, beside that layer's own Observer.
	Observer transport.Observer
}

// A Kit is a [transport.Layer] made of all the others. The clients that it wraps
// share its cache, its limits and its counters.
type Kit struct {
	guard     *dedupe.Guard
	coalescer *dedupe.Coalescer
	cache     *cache.Layer
	retry     *retry.Layer
	limiter   *ratelimit.Layer

	disk    *diskstore.Store
	tally   tally
	nesting nesting
}

// New returns a Kit, or an error that names the field of config that is wrong.
func New(config Config) (*Kit, error) {
	k := &Kit{}
	config.shareWithLayers(k.tally.observe)
	var failures [4]error
	k.coalescer, failures[0] = dedupe.NewCoalescer(config.Coalesce)
	k.retry, failures[1] = retry.New(config.Retry)
	k.limiter, failures[2] = ratelimit.New(config.RateLimit)
	if config.Guard.Set != nil {
		k.guard, failures[3] = dedupe.NewGuard(config.Guard)
	}
	err := errors.Join(failures[:]...)
	if err == nil {
		err = k.openCache(&config)
	}
	if err != nil {
		return nil, fmt.Errorf("tripkit: %w", err)
	}
	return k, nil
}

func (c *Config) shareWithLayers(count transport.Observer) {
	for _, own := range []*string{&c.Guard.Identity, &c.Coalesce.Identity, &c.Cache.Identity, &c.RateLimit.Identity} {
		*own = cmp.Or(*own, c.Identity)
	}
	for _, own := range []*transport.Observer{&c.Guard.Observer, &c.Coalesce.Observer, &c.Retry.Observer, &c.RateLimit.Observer} {
		*own = transport.Observers(count, c.Observer, *own)
	}
	c.Cache.Observer = transport.Observers(c.Observer, c.Cache.Observer) // it keeps its own counts
}

func (k *Kit) openCache(config *Config) (err error) {
	switch {
	case config.CacheDir != "" && config.Cache.Store != nil:
		return errors.New("CacheDir and Cache.Store are both set")
	case config.CacheDir == "" && config.Disk != diskstore.Config{}:
		return errors.New("the limits in Disk need a CacheDir")
	case config.CacheDir != "":
		if k.disk, err = diskstore.Open(config.CacheDir, config.Disk); err != nil {
			return fmt.Errorf("CacheDir: %w", err)
		}
		config.Cache.Store = k.disk
	}
	k.cache, err = cache.New(config.Cache)
	return err
}

// Client returns a copy of existing that sends its requests through the Kit. It
// keeps the Jar, Timeout and CheckRedirect. Nil stands for a zero client.
func (k *Kit) Client(existing *http.Client) *http.Client {
	client := *cmp.Or(existing, &http.Client{})
	client.Transport = k.Wrap(client.Transport)
	return &client
}

// Wrap returns next behind the Kit. Nil is [http.DefaultTransport]. If next leads
// to the same Kit again, only the outer one acts.
func (k *Kit) Wrap(next http.RoundTripper) http.RoundTripper { return k.nesting.wrap(next, k.layersOn) }

func (k *Kit) layersOn(base http.RoundTripper) http.RoundTripper {
	top := transport.Chain(base, k.coalescer, k.cache, k.retry, k.limiter)
	if k.guard != nil {
		return k.guard.Wrap(top)
	}
	return top
}

// Cache returns the cache, to list or prune it.
func (k *Kit) Cache() *cache.Layer { return k.cache }

// Retry returns the retry layer, to plan the restart of a cut download.
func (k *Kit) Retry() *retry.Layer { return k.retry }

// Limiter returns the limiter, to change its rates.
func (k *Kit) Limiter() *ratelimit.Layer { return k.limiter }

// Guard returns the guard, or nil if there is none.
func (k *Kit) Guard() *dedupe.Guard { return k.guard }

// Close stops background refreshes, and closes the store in CacheDir. A store or
// set that came in the Config stays open.
func (k *Kit) Close() error {
	err := k.cache.Close()
	if k.disk != nil {
		err = errors.Join(err, k.disk.Close())
	}
	return err
}
