// Package cache is an HTTP cache that follows RFC 9111, as a [transport.Layer].
//
// It is a private cache unless [Config.Shared] is set, and never serves one
// identity's response to another. Bodies stream through it into a [Store].
// Responses are stored as they were sent, less Set-Cookie and hop-by-hop fields.
//
// Every response says what happened in its Cache-Status field (RFC 9211) and in
// [transport.ReportOf]. One whose body came from the store also has X-From-Cache: 1.
package cache

import (
	"cmp"
	"context"
	"hash/maphash"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/rfc9111"
)

// A Layer is a cache. The clients that it wraps share its entries.
type Layer struct {
	config    Config
	store     Store
	inheritor Inheritor   // store, if it is one
	screener  Screener    // the same, unless it may inherit what it lacks
	finding   atomic.Bool // the last lookup found entries, so screening the next is likely a waste
	policy    rfc9111.Policy
	ttls      ttls
	writes    writeLog
	owed      owedInvalidations
	refresher refresher
	tally     tally
	removals  removals
	damaged   sync.Map // the BodyIDs that failed for good in mid-read, which the store may have been unable to drop
}

// New returns a cache. Its error names the field of config that is wrong.
func New(config Config) (*Layer, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	if config.Store == nil {
		config.Store, _ = NewMemoryStore(MemoryConfig{}) // the defaults are valid
	}
	config.IgnoreParams = slices.Clone(config.IgnoreParams)
	config.RefreshTimeout = cmp.Or(config.RefreshTimeout, time.Minute)
	inheritor, _ := config.Store.(Inheritor)
	var screener Screener
	if inheritor == nil {
		screener, _ = config.Store.(Screener)
	}
	return &Layer{
		config:    config,
		store:     config.Store,
		inheritor: inheritor,
		screener:  screener,
		ttls:      newTTLs(&config),
		removals:  removals{seed: maphash.MakeSeed()},
		policy: rfc9111.Policy{
			Shared:       config.Shared,
			MaxHeuristic: cmp.Or(config.MaxHeuristic, time.Minute),
			StaleIfError: config.StaleIfError,
		},
	}, nil
}

// Wrap returns next behind the cache. Nil is [http.DefaultTransport].
func (l *Layer) Wrap(next http.RoundTripper) http.RoundTripper {
	below := link.To(next)
	return &roundTripper{Link: below, layer: l, callers: identity.NewResolver(below.Next(), l.config.Identity)}
}

// Close stops the refreshes that run in the background, and leaves the Store
// open. The Layer still works afterwards, but revalidates in the foreground.
// An error means that the Store still holds entries that a write made obsolete.
func (l *Layer) Close() error {
	l.refresher.stop()
	return l.owed.settleAll(context.Background(), l.store)
}
