// Package outage keeps a database that is down or slow from holding up its
// callers. It bounds each call, names the database in each error, and has a
// breaker for callers that would rather fail than wait.
package outage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"tripkit.example/tripkit/internal/stack"
)

// An Endpoint is one database, as its callers see it.
type Endpoint struct {
	// Name begins every error, and holds no secret.
	Name string
	// Password is masked in errors, in case the server repeats it. It may be empty.
	Password string
	// Timeout bounds each call.
	Timeout time.Duration
	// IgnoresContext is for a driver that may wait on after its context has ended.
	// Its calls run in goroutines that are left behind, so a call that failed may
	// still be reading its arguments.
	IgnoresContext bool
	// KeepsDeadlines limits IgnoresContext to contexts that can be cancelled.
	KeepsDeadlines bool
}

// Call returns the result of call, which gets a context that ends after
// e.Timeout. Running out of that time matches [os.ErrDeadlineExceeded], and the
// end of ctx matches its own error.
func (e *Endpoint) Call[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	var zero T
	if err := ctx.Err(); err != nil {
		return zero, e.Wrap(err)
	}
	began := time.Now()
	bounded, cancel := context.WithDeadline(ctx, began.Add(e.Timeout))
	defer cancel()
	var value T
	var err error
	if e.IgnoresContext && (!e.KeepsDeadlines || ctx.Done() != nil) {
		value, err = leaveBehind(bounded, call)
	} else {
		value, err = call(bounded)
	}
	if err == nil {
		return value, nil
	}
	// The clock decides, since a socket can notice a deadline before its context does.
	switch deadline, ok := ctx.Deadline(); {
	case ctx.Err() != nil:
		err = ctx.Err()
	case ok && !time.Now().Before(deadline):
		err = context.DeadlineExceeded
	case time.Since(began) >= e.Timeout:
		err = &timeoutError{e.Timeout, err}
	}
	return zero, e.Wrap(err)
}

// Do is [Endpoint.Call] for a call with no result.
func (e *Endpoint) Do(ctx context.Context, call func(context.Context) error) error {
	_, err := e.Call(ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, call(ctx) })
	return err
}

func leaveBehind[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		stack.Grow()
		value, err := call(ctx)
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var zero T
		return zero, ctx.Err()
	}
}

// Wrap returns err with the name of e before its message, or nil for nil.
func (e *Endpoint) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return &namedError{e, err}
}

type namedError struct {
	endpoint *Endpoint
	err      error
}

func (e *namedError) Error() string {
	message := e.err.Error()
	if password := e.endpoint.Password; password != "" {
		// Only in quotes, as Redis repeats arguments: masking a password that is a
		// common word wherever it occurs would give it away.
		message = strings.ReplaceAll(message, "'"+password+"'", "'REDACTED'")
	}
	return e.endpoint.Name + ": " + message
}

func (e *namedError) Unwrap() error { return e.err }

// Timeout lets a *url.Error around e report a timeout.
func (e *namedError) Timeout() bool {
	var timeout interface{ Timeout() bool }
	return errors.As(e.err, &timeout) && timeout.Timeout()
}

// A timeoutError hides the driver's context error, which callers would take for their own.
type timeoutError struct {
	limit time.Duration
	cause error
}

func (e *timeoutError) Error() string {
	message := fmt.Sprintf("no answer within %v", e.limit)
	if errors.Unwrap(e.cause) != nil { // more than a bare "deadline exceeded"
		message += ": " + e.cause.Error()
	}
	return message
}

func (e *timeoutError) Unwrap() error { return os.ErrDeadlineExceeded }
