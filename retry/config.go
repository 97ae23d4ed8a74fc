package retry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"tripkit.example/tripkit/transport"
)

// Config sets up a [Layer]. A zero field means its default.
type Config struct {
	// MaxAttempts counts the first attempt too, so 1 turns retries off. The default is 4.
	MaxAttempts int

	// BaseDelay is the backoff after the first attempt, and doubles after each
	// later one. The default is 500 ms.
	BaseDelay time.Duration
	// MaxDelay caps the backoff, but never a wait that the server asks for. The
	// default is 30 s, or BaseDelay if that is longer.
	MaxDelay time.Duration
	// NoJitter makes the backoff exact. By default it is drawn from its upper half.
	NoJitter bool
	// Backoff replaces the three fields above. It returns the wait after an
	// attempt, counted from 1. A longer wait that the server asks for still wins.
	Backoff func(attempt int) time.Duration

	// MaxWait is the longest wait that a server may ask for. A response that
	// asks for more is returned at once. The default is 2 minutes.
	MaxWait time.Duration
	// AttemptTimeout bounds each attempt until its response headers arrive, less
	// any time queued in the limiter. By default there is none.
	AttemptTimeout time.Duration

	// Statuses lists the statuses to retry. Nil means [DefaultStatuses], and an
	// empty list means none. With 429 goes a 403 that is a rate limit.
	Statuses []int
	// Decide has the last word on whether an attempt failed, and sees successes
	// too. It cannot repeat a request that is unsafe to repeat, nor pass the limits
	// on attempts, waits and budget. By default Attempt.Retryable decides.
	Decide func(Attempt) bool
	// Idempotent vouches that requests are safe to repeat whatever their method.
	// [WithIdempotent] does so for one request.
	Idempotent bool

	// Budget is the number of retries that a failing host can run up. A success
	// earns back a fifth of one, and so do two seconds. The default is 150.
	Budget int
	// NoBudget lets every request have all its attempts.
	NoBudget bool
	// NoResume makes a cut download a read error even if it could be resumed.
	NoResume bool

	// Observer receives the layer's events. By default they are dropped.
	Observer transport.Observer
}

// DefaultStatuses returns the statuses that are retried by default. 520 to 524
// are Cloudflare's, and 529 means overloaded.
func DefaultStatuses() []int {
	return []int{408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 529}
}

var override transport.Override[*Config]

// WithConfig returns a context whose requests use the nonzero fields of config in
// place of the Layer's. If config is invalid they fail, with an error that names the field.
func WithConfig(ctx context.Context, config Config) context.Context {
	earlier, _ := override.From(ctx)
	return override.With(ctx, new(config.over(*cmp.Or(earlier, &Config{}))))
}

// WithIdempotent returns a context whose requests are safe to repeat whatever their method.
func WithIdempotent(ctx context.Context) context.Context {
	return WithConfig(ctx, Config{Idempotent: true})
}

// over fills the zero fields of c from base.
func (c Config) over(base Config) Config {
	if c.Backoff == nil && c.BaseDelay == 0 && c.MaxDelay == 0 {
		c.Backoff = base.Backoff
	}
	if c.Decide == nil {
		c.Decide = base.Decide
	}
	if c.Observer == nil {
		c.Observer = base.Observer
	}
	if c.Statuses = slices.Clone(c.Statuses); c.Statuses == nil {
		c.Statuses = base.Statuses
	}
	// A delay that is inherited gives way to one that is given.
	c.MaxDelay = cmp.Or(c.MaxDelay, inheritedCap(base.MaxDelay, c.BaseDelay))
	if c.BaseDelay == 0 {
		c.BaseDelay = min(base.BaseDelay, cmp.Or(max(c.MaxDelay, 0), base.BaseDelay))
	}
	c.MaxAttempts = cmp.Or(c.MaxAttempts, base.MaxAttempts)
	c.MaxWait = cmp.Or(c.MaxWait, base.MaxWait)
	c.AttemptTimeout = cmp.Or(c.AttemptTimeout, base.AttemptTimeout)
	c.Budget = cmp.Or(c.Budget, base.Budget)
	c.NoJitter = c.NoJitter || base.NoJitter
	c.Idempotent = c.Idempotent || base.Idempotent
	c.NoBudget = c.NoBudget || base.NoBudget
	c.NoResume = c.NoResume || base.NoResume
	return c
}

func inheritedCap(maxDelay, baseDelay time.Duration) time.Duration {
	if maxDelay == 0 {
		return 0
	}
	return max(maxDelay, baseDelay)
}

func defaults() Config {
	return Config{
		MaxAttempts: 4,
		BaseDelay:   500 * time.Millisecond,
		MaxDelay:    30 * time.Second,
		MaxWait:     2 * time.Minute,
		Statuses:    DefaultStatuses(),
		Budget:      150,
	}
}

// resolve returns c over base, if that is valid.
func (c Config) resolve(base Config) (*Config, error) {
	c = c.over(base)
	for _, field := range []struct {
		name     string
		negative bool
	}{
		{"MaxAttempts", c.MaxAttempts < 0},
		{"BaseDelay", c.BaseDelay < 0},
		{"MaxDelay", c.MaxDelay < 0},
		{"MaxWait", c.MaxWait < 0},
		{"AttemptTimeout", c.AttemptTimeout < 0},
		{"Budget", c.Budget < 0},
	} {
		if field.negative {
			return nil, fmt.Errorf("retry: Config.%s is negative", field.name)
		}
	}
	if c.MaxDelay < c.BaseDelay {
		return nil, fmt.Errorf("retry: Config.MaxDelay (%v) is below BaseDelay (%v)", c.MaxDelay, c.BaseDelay)
	}
	for _, status := range c.Statuses {
		if status < 200 || status > 999 {
			return nil, fmt.Errorf("retry: Config.Statuses holds %d, which is not a final status", status)
		}
	}
	return &c, nil
}
