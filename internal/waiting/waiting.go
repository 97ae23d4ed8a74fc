// Package waiting is how the retry layer and the limiter wait.
package waiting

import (
	"context"
	"time"
)

// Sleep returns after length, or with the cause of ctx's end.
func Sleep(ctx context.Context, length time.Duration) error {
	if length > 0 {
		timer := time.NewTimer(length)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// Misses reports whether a wait that ends at end leaves no time before ctx's deadline.
func Misses(ctx context.Context, end time.Time) bool {
	deadline, ok := ctx.Deadline()
	return ok && !end.Before(deadline)
}
