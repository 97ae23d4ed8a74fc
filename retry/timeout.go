package retry

import (
	"context"
	"net/http"
	"time"

	"tripkit.example/tripkit/internal/respbody"
	"tripkit.example/tripkit/internal/waiting"
)

// ErrAttemptTimeout is the error of an attempt that outlasted
// [Config.AttemptTimeout]. It also matches [context.DeadlineExceeded].
var ErrAttemptTimeout error = attemptTimeout{}

type attemptTimeout struct{}

func (attemptTimeout) Error() string        { return "retry: no response within AttemptTimeout" }
func (attemptTimeout) Timeout() bool        { return true }
func (attemptTimeout) Temporary() bool      { return true }
func (attemptTimeout) Is(target error) bool { return target == context.DeadlineExceeded }

// nextAttempt counts an attempt, and returns what makes it.
func (c *call) nextAttempt() http.RoundTripper {
	if c.attempts++; !c.timed {
		return c.Below()
	}
	return &timed{c.Below(), c.config.AttemptTimeout}
}

// timed cancels rather than sets a deadline, because a deadline could neither wait
// for the limiter nor spare the body.
type timed struct {
	below http.RoundTripper
	limit time.Duration
}

func (t *timed) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	ctx, clock := waiting.StartClock(ctx, t.limit, func() { cancel(ErrAttemptTimeout) })
	defer clock.Stop() // in case of a panic below
	resp, err := t.below.RoundTrip(req.WithContext(ctx))
	if clock.Stop() && req.Context().Err() == nil {
		if err == nil {
			_ = resp.Body.Close() // it came too late, and is being cancelled
		}
		err = ErrAttemptTimeout
	}
	if err != nil {
		cancel(err)
		return nil, err
	}
	respbody.AtEnd(ctx, resp, func() { cancel(nil) })
	return resp, nil
}
