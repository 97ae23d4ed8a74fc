package outage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// probeInterval is the rest between the end of one probe and the next.
	probeInterval = 250 * time.Millisecond
	// maxRest is the longest that the first probe is put off for a database that
	// answers probes but keeps timing out on real calls.
	maxRest = 8 * time.Second
	// probeWait is how long the caller who starts a probe waits for it, so that the
	// first call after a quiet spell can find the database back.
	probeWait = 10 * time.Millisecond
)

// ErrOpen matches the error of a call that a [Breaker] refused.
var ErrOpen = errors.New("not in use until it answers again")

// A Breaker refuses calls while a database is down. Whether it is back is found
// out by a probe in the background, so no caller waits out a second timeout.
// Only calls start probes: nothing runs while idle.
type Breaker struct {
	endpoint *Endpoint
	probe    func(context.Context) error
	refusal  atomic.Pointer[error] // nil while the database is up

	mu        sync.Mutex
	probing   bool
	nextProbe time.Time
	rest      time.Duration // before the first probe, when it last opened
	closedAt  time.Time
}

// NewBreaker returns a Breaker that takes e to be up whenever probe succeeds.
func NewBreaker(e *Endpoint, probe func(context.Context) error) *Breaker {
	return &Breaker{endpoint: e, probe: probe}
}

// Allow returns nil, or the reason why no call should be made.
func (b *Breaker) Allow(ctx context.Context) error {
	if b.refusal.Load() == nil {
		return nil
	}
	if done := b.startProbe(); done != nil {
		select {
		case <-done:
		case <-ctx.Done():
		case <-time.After(probeWait):
		}
	}
	if refusal := b.refusal.Load(); refusal != nil {
		return *refusal
	}
	return nil
}

// Failed takes the error of [Endpoint.Call]. A timeout opens the breaker. Any other
// error may concern that call alone, so a probe decides. This includes a caller
// who gave up: were all deadlines shorter than the timeout, none would ever be seen.
func (b *Breaker) Failed(err error) {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.open(err)
	} else {
		b.startProbe()
	}
}

// open expects b.mu held.
func (b *Breaker) open(cause error) {
	if b.refusal.Swap(new(fmt.Errorf("%w (%w)", cause, ErrOpen))) != nil {
		return
	}
	if relapse := time.Since(b.closedAt) < b.endpoint.Timeout+maxRest; relapse {
		b.rest = min(2*b.rest, maxRest)
	} else {
		b.rest = probeInterval
	}
	b.nextProbe = time.Now().Add(b.rest)
}

// startProbe returns a channel that the end of the probe closes, or nil if none is due.
func (b *Breaker) startProbe() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.probing || time.Now().Before(b.nextProbe) {
		return nil
	}
	b.probing = true
	done := make(chan struct{})
	go func() {
		defer close(done)
		err := b.endpoint.Do(context.Background(), b.probe)
		b.mu.Lock()
		defer b.mu.Unlock()
		b.probing, b.nextProbe = false, time.Now().Add(probeInterval)
		if err != nil {
			b.open(err)
		} else if b.refusal.Swap(nil) != nil {
			b.closedAt = time.Now()
		}
	}()
	return done
}
