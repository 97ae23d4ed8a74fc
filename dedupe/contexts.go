package dedupe

import (
	"context"
	"sync"
	"time"

	"tripkit.example/tripkit/internal/link"
)

// A fetchContext has the leader's values, ends when all callers have left, and shows the
// latest of their deadlines, or none if one has none.
type fetchContext struct {
	context.Context
	cancel context.CancelCauseFunc

	mu       sync.Mutex
	deadline time.Time
	bounded  bool
}

func (c *fetchContext) Deadline() (time.Time, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.deadline, c.bounded
}

func (c *fetchContext) Value(key any) any {
	if key == c {
		return c
	}
	return c.Context.Value(key)
}

// isAbove reports whether ctx was made from c.
func (c *fetchContext) isAbove(ctx context.Context) bool { return ctx.Value(c) != nil }

func (c *fetchContext) extend(deadline time.Time, bounded bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bounded && (!bounded || deadline.After(c.deadline)) {
		c.deadline, c.bounded = deadline, bounded
	}
}

// isBare reports whether lower layers added nothing lasting to the context of a fetch.
func isBare(ctx context.Context) bool {
	_, bare := link.Beneath(ctx).(*fetchContext)
	return bare
}

// A leaderContext is the leader's own, with the values that lower layers added.
type leaderContext struct {
	context.Context
	below context.Context
}

// cancellable has no value but the one by which package context finds what cancels.
var cancellable, _ = context.WithCancel(context.Background())

// Value searches one side only, as below leads on to the leader's values. Both would
// double the time with each request that is made from the context of the last.
func (c leaderContext) Value(key any) any {
	if cancellable.Value(key) != nil {
		return c.Context.Value(key)
	}
	return c.below.Value(key)
}
