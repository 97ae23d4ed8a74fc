package redisstore

import (
	"cmp"
	"context"
	_ "embed" // for the script
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"tripkit.example/tripkit/dedupe"
)

// SetConfig configures a [Set]. A zero field means the default.
type SetConfig struct {
	// Prefix begins every key. The default is "tripkit".
	Prefix string
	// Job names the set, so that several can share a Prefix. The default is "default".
	Job string
	// Lease is how long the claims of a dead worker keep others away. The guard
	// renews those of a live one. The default is 30 seconds.
	Lease time.Duration
	// Timeout bounds each call. The default is 5 seconds.
	Timeout time.Duration
}

// A Set is a [dedupe.Set] in Redis, whose clock times its leases and marks.
// Marks are as durable as the server is set up to be. It needs no closing.
type Set struct {
	server server
	stem   string // of all its keys
	lease  time.Duration
}

var _ dedupe.Set = (*Set)(nil)

var (
	//go:embed lua/seen.lua
	seenSource string
	seenScript = newScript(seenSource)
)

// NewSet returns the seen set of config.Job.
func NewSet(client redis.UniversalClient, config SetConfig) (*Set, error) {
	if config.Lease < 0 {
		return nil, errors.New("redisstore: Lease is negative")
	}
	server, err := newServer(client, config.Prefix, cmp.Or(config.Timeout, 5*time.Second))
	if err != nil {
		return nil, err
	}
	stem := server.key("seen", escape(cmp.Or(config.Job, "default")))
	return &Set{server: server, stem: stem, lease: cmp.Or(config.Lease, 30*time.Second)}, nil
}

// keys lists those of the whole set, and then those of the claims on fps.
func (s *Set) keys(fps ...dedupe.Fingerprint) []string {
	keys := append(make([]string, 0, 2+len(fps)), s.stem+":format", s.stem+":marks")
	for _, fp := range fps {
		keys = append(keys, s.stem+":claim:"+fp.String())
	}
	return keys
}

// Lease implements [dedupe.Set].
func (s *Set) Lease() time.Duration { return s.lease }

// Claim implements [dedupe.Set].
func (s *Set) Claim(ctx context.Context, fp dedupe.Fingerprint, owner dedupe.Owner) (dedupe.Verdict, error) {
	verdict, err := s.server.call(ctx, seenScript, s.keys(fp), "claim", fp[:], owner.String(), milliseconds(s.lease))
	return dedupe.Verdict(verdict), err
}

// Release implements [dedupe.Set].
func (s *Set) Release(ctx context.Context, fp dedupe.Fingerprint, owner dedupe.Owner) error {
	_, err := s.server.call(ctx, seenScript, s.keys(fp), "release", owner.String())
	return err
}

// Mark implements [dedupe.Set].
func (s *Set) Mark(ctx context.Context, fps []dedupe.Fingerprint, ttl time.Duration) error {
	if len(fps) == 0 {
		return nil
	}
	joined := make([]byte, 0, len(fps)*len(fps[0]))
	for _, fp := range fps {
		joined = append(joined, fp[:]...)
	}
	_, err := s.server.call(ctx, seenScript, s.keys(fps...), "mark", joined, milliseconds(ttl))
	return err
}

// Has implements [dedupe.Set].
func (s *Set) Has(ctx context.Context, fp dedupe.Fingerprint) (bool, error) {
	n, err := s.server.call(ctx, seenScript, s.keys(), "has", fp[:])
	return n == 1, err
}

// Forget implements [dedupe.Set].
func (s *Set) Forget(ctx context.Context, fp dedupe.Fingerprint) (bool, error) {
	n, err := s.server.call(ctx, seenScript, s.keys(), "forget", fp[:])
	return n == 1, err
}

// Count implements [dedupe.Set], without reading the marks.
func (s *Set) Count(ctx context.Context) (int64, error) {
	return s.server.call(ctx, seenScript, s.keys(), "count")
}
