package ratelimit

import (
	"context"
	"fmt"
	"time"

	"tripkit.example/tripkit/transport"
)

// A WaitError is the error of a request that was not sent, because it would have
// had to wait too long. It matches [transport.ErrRefused], so it is never retried.
type WaitError struct {
	Host string
	// RetryAt is the earliest time at which the request could go.
	RetryAt time.Time
	// Wait is the time from the refusal to RetryAt.
	Wait time.Duration
	// Deadline is set if the wait would have passed the context's deadline. The
	// error then matches [context.DeadlineExceeded]. Otherwise it exceeds MaxWait.
	Deadline bool
}

func (e *WaitError) Error() string {
	return fmt.Sprintf("ratelimit: %s: %s; come back in %v, at %s",
		e.Host, e.reason(), e.Wait.Round(time.Millisecond), e.RetryAt.Format(time.RFC3339))
}

// Is is for [errors.Is].
func (e *WaitError) Is(target error) bool {
	return target == transport.ErrRefused || e.Deadline && target == context.DeadlineExceeded
}

// Timeout returns e.Deadline.
func (e *WaitError) Timeout() bool { return e.Deadline }

func (e *WaitError) reason() string {
	if e.Deadline {
		return "wait exceeds deadline"
	}
	return "wait exceeds MaxWait"
}
