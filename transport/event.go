package transport

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/secret"
)

// An Event is one thing that a layer did. Fields that do not apply to its Kind
// are zero. No event holds a secret.
type Event struct {
	Kind    Kind
	Method  string
	URL     RedactedURL
	Status  int           // of the response in question
	Attempt int           // counted from 1
	Wait    time.Duration // spent, or about to be
	Bytes   int64         // of a body
	Reason  string        // a short fixed phrase, so it can label a metric
	Err     error
}

// A Kind says what an [Event] is about.
type Kind string

// The kinds of event.
const (
	EventCacheHit         Kind = "cache.hit"         // Bytes were not downloaded
	EventCacheRevalidated Kind = "cache.revalidated" // Bytes were not downloaded
	EventCacheStale       Kind = "cache.stale"       // Bytes were not downloaded
	EventCacheMiss        Kind = "cache.miss"
	EventCacheBypass      Kind = "cache.bypass"
	EventCacheStored      Kind = "cache.stored" // Bytes were written
	EventCacheError       Kind = "cache.error"  // the store or a background refresh failed

	EventRetry       Kind = "retry.scheduled" // Attempt failed, and the next follows after Wait
	EventRetryGaveUp Kind = "retry.gave_up"
	EventResumed     Kind = "retry.resumed" // a download goes on from offset Bytes

	EventThrottled    Kind = "limit.throttled" // a request was queued for Wait
	EventPaused       Kind = "limit.paused"    // the server asked for a pause of Wait
	EventLimitRefused Kind = "limit.refused"   // Wait was too long to sit out
	EventLimitError   Kind = "limit.error"     // the shared limiter failed

	EventCoalesced  Kind = "dedupe.coalesced" // a request got another's response
	EventSeen       Kind = "dedupe.seen"
	EventBusy       Kind = "dedupe.busy"
	EventMarked     Kind = "dedupe.marked"
	EventReleased   Kind = "dedupe.released"
	EventGuardError Kind = "dedupe.error" // the seen set failed
)

// An Observer receives events, with the context of the request that caused
// them. It is called from many goroutines, on the request's own time.
type Observer func(context.Context, Event)

// Emit is for layers. It sends e with the method and URL of req. A nil Observer
// drops it.
func (o Observer) Emit(req *http.Request, e Event) {
	if o != nil {
		e.Method, e.URL, e.Err = link.Method(req), RedactedURL{req.URL}, secret.Error(e.Err)
		o(req.Context(), e)
	}
}

// Observers returns an Observer that calls each of the given ones that is not nil.
func Observers(observers ...Observer) Observer {
	var all Observer
	for _, next := range observers {
		switch earlier := all; {
		case earlier == nil:
			all = next
		case next != nil:
			all = func(ctx context.Context, e Event) {
				earlier(ctx, e)
				next(ctx, e)
			}
		}
	}
	return all
}

// A RedactedURL prints without userinfo and secret query values. The work is
// done on demand, since most events are only counted.
type RedactedURL struct{ url *url.URL }

// String returns the URL with REDACTED in place of each secret.
func (r RedactedURL) String() string { return secret.URL(r.url) }

// MarshalText returns the same as String.
func (r RedactedURL) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// Host returns the host, with its port if the URL has one.
func (r RedactedURL) Host() string {
	if r.url == nil {
		return ""
	}
	return r.url.Host
}
