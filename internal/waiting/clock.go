package waiting

import (
	"context"
	"sync"
	"time"
)

// A Clock times one attempt. It travels down in the context, so that a limiter
// can hold it while the attempt is queued.
type Clock struct {
	mu      sync.Mutex
	timer   *time.Timer
	due     time.Time
	stopped bool
	expired bool
}

type clockKey struct{}

// StartClock calls expire once the returned Clock has run for limit.
func StartClock(ctx context.Context, limit time.Duration, expire func()) (context.Context, *Clock) {
	clock := &Clock{due: time.Now().Add(limit), timer: time.AfterFunc(limit, expire)}
	return context.WithValue(ctx, clockKey{}, clock), clock
}

// Stop stops the clock for good, and reports whether it had expired.
func (c *Clock) Stop() (expired bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.halt()
	c.timer = nil
	return c.expired
}

// halt reports whether the timer was running.
func (c *Clock) halt() bool {
	if c.stopped {
		return false
	}
	c.stopped, c.expired = true, !c.timer.Stop()
	return !c.expired
}

// HoldClock stops the clock that ctx carries, if any, until resume is called.
func HoldClock(ctx context.Context) (resume func()) {
	c, ok := ctx.Value(clockKey{}).(*Clock)
	if !ok {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.halt() {
		return func() {}
	}
	left := time.Until(c.due)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.timer != nil {
			c.stopped, c.due = false, time.Now().Add(left)
			c.timer.Reset(left)
		}
	}
}
