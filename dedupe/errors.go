package dedupe

import (
	"fmt"
	"os"

	"tripkit.example/tripkit/internal/secret"
	"tripkit.example/tripkit/transport"
)

// The reasons for which a [Guard] refuses a request. They come inside a [SkipError],
// and both match [transport.ErrRefused].
var (
	// ErrSeen means that the request was completed before.
	ErrSeen error = refusal("dedupe: seen before")
	// ErrBusy means that someone is working on the request. That may yet fail, so
	// ask again later.
	ErrBusy error = refusal("dedupe: being fetched by someone else")
)

type refusal string

func (r refusal) Error() string { return string(r) }
func (refusal) Unwrap() error   { return transport.ErrRefused }

// A SkipError is the error for a request that a [Guard] refused.
type SkipError struct {
	// Err is [ErrSeen] or [ErrBusy].
	Err error
	// URL is the page that was seen or is busy, with its secrets redacted.
	URL string
	// Redirected is set if URL is not the one asked for, but one that it led to. The
	// one asked for is then not marked.
	Redirected bool
}

func (e *SkipError) Error() string {
	if e.Redirected {
		return fmt.Sprintf("%v: %s, the target of a redirect", e.Err, e.URL)
	}
	return fmt.Sprintf("%v: %s", e.Err, e.URL)
}

func (e *SkipError) Unwrap() error { return e.Err }

// A SetError is a failure of a guard's [Set]. It says nothing about whether the
// request was seen.
type SetError struct {
	Op  string // "claim", "renew", "release", "mark", "has" or "forget"
	Err error
}

func (e *SetError) Error() string {
	return fmt.Sprintf("dedupe: the seen set failed to answer %q: %v", e.Op, e.Err)
}

func (e *SetError) Unwrap() error { return e.Err }

// Timeout reports whether the Set timed out.
func (e *SetError) Timeout() bool { return os.IsTimeout(e.Err) }

func setError(op string, err error) error {
	if err == nil {
		return nil
	}
	return &SetError{op, secret.Error(err)}
}
