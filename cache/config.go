package cache

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"tripkit.example/tripkit/transport"
)

// Config configures a [Layer]. A zero field means the default.
type Config struct {
	// Store keeps the entries, and is closed by whoever opened it. The default is
	// a [MemoryStore] of 64 MiB.
	Store Store
	// Shared applies the rules for a cache that serves many users, such as private
	// and s-maxage. Identities are kept apart either way.
	Shared bool
	// Identity names credentials that are added below the cache, such as by an
	// oauth2 transport or a client certificate. Without a name, responses
	// fetched with them are not stored.
	Identity string
	// Mode applies to requests that have none from [WithMode].
	Mode Mode

	// TTL is the lifetime of a response whatever the origin says, no-store and
	// no-cache included. A Shared cache still obeys private. Under a TTL, answers
	// to different Accept and Accept-Language fields are kept apart. By default,
	// and for [OriginTTL], the origin decides.
	TTL time.Duration
	// TTLRules set the TTL by URL. The first that matches wins over TTL.
	TTLRules []TTLRule
	// TTLStatuses are the statuses that a TTL applies to. The default is 200, 203,
	// 204, 301, 308, 404 and 410.
	TTLStatuses []int
	// MaxHeuristic caps the lifetime that is guessed from Last-Modified when the
	// origin states none. The default is a minute. Negative means no guessing.
	MaxHeuristic time.Duration
	// StaleIfError is how long past its lifetime a response may stand in for a
	// network error, a 408, a 429 or a 5xx. Without a TTL, no-cache and
	// must-revalidate forbid it. By default only the origin can allow it.
	StaleIfError time.Duration
	// RefreshTimeout bounds a stale-while-revalidate refresh. The default is a minute.
	RefreshTimeout time.Duration

	// IgnoreParams lists query parameters to leave out of the key, such as "utm_*".
	// They are still sent. Secret ones always count, as they tell users apart.
	IgnoreParams []string
	// CachePOST picks the POST requests that only read, such as GraphQL queries.
	// They are cached by a hash of their body, given a TTL or a stated lifetime.
	// It must not read req.Body. See also [WithPOST].
	CachePOST func(req *http.Request) bool

	// Observer receives the events of this layer.
	Observer transport.Observer
}

// A TTLRule sets the TTL of the URLs that match a pattern.
type TTLRule struct {
	// Pattern is matched against the whole URL, with or without its scheme, and *
	// stands for any text, as in "example.com/docs/*" or "*.pdf". The query takes
	// part only if the pattern has a "?".
	Pattern string
	// TTL is the lifetime. With zero or [OriginTTL] the origin decides.
	TTL time.Duration
}

// OriginTTL is the TTL that leaves the lifetime to the origin.
const OriginTTL time.Duration = 0

// A Mode says how a request uses the cache.
type Mode uint8

const (
	// Normal follows RFC 9111.
	Normal Mode = iota
	// Bypass neither reads nor stores. A write still invalidates.
	Bypass
	// Refresh fetches the whole response again and stores it.
	Refresh
	// Offline serves what is stored, however old, and sends nothing: anything
	// else is [ErrOffline].
	Offline
)

// ErrOffline is the error for a request that the cache cannot answer in [Offline]
// mode. It matches [transport.ErrRefused].
var ErrOffline = fmt.Errorf("cache: offline, and no stored response fits: %w", transport.ErrRefused)

type (
	ttlSetting  time.Duration
	postSetting bool
)

var (
	modeOverride transport.Override[Mode]
	ttlOverride  transport.Override[ttlSetting]
	postOverride transport.Override[postSetting]
)

// WithMode sets the Mode of the requests made with the returned context.
func WithMode(ctx context.Context, mode Mode) context.Context { return modeOverride.With(ctx, mode) }

// WithTTL overrides Config.TTL and Config.TTLRules for the requests made with
// the returned context.
func WithTTL(ctx context.Context, ttl time.Duration) context.Context {
	return ttlOverride.With(ctx, ttlSetting(ttl))
}

// WithPOST says that a POST made with the returned context only reads, and may
// be cached as for Config.CachePOST.
func WithPOST(ctx context.Context) context.Context { return postOverride.With(ctx, true) }

func (c *Config) validate() error {
	switch {
	case c.Mode > Offline:
		return errors.New("cache: Mode is not one of Normal, Bypass, Refresh and Offline")
	case c.TTL < 0:
		return errors.New("cache: TTL is negative")
	case c.StaleIfError < 0:
		return errors.New("cache: StaleIfError is negative")
	case c.RefreshTimeout < 0:
		return errors.New("cache: RefreshTimeout is negative")
	}
	for i, rule := range c.TTLRules {
		if strings.TrimSpace(rule.Pattern) == "" || rule.TTL < 0 {
			return fmt.Errorf("cache: TTLRules[%d] needs a Pattern, and a TTL that is not negative", i)
		}
	}
	for _, status := range c.TTLStatuses {
		if status < 200 || status > 599 {
			return fmt.Errorf("cache: TTLStatuses has %d, which is not a final status", status)
		}
	}
	return nil
}
