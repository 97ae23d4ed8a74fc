package cache

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"time"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/transport"
)

const (
	cacheStatus = "Cache-Status"
	cacheName   = "tripkit"
	forwarded   = cacheName + "; fwd="
)

// A cause is why a request went to the origin.
type cause struct {
	status string // for Cache-Status (RFC 9211 §2.2)
	reason string
}

var (
	causeMethod       = &cause{forwarded + "method", "method is not cached"}
	causeRequestBody  = &cause{forwarded + "bypass", "request body is not part of the key"}
	causeBypassMode   = &cause{forwarded + "bypass", "bypass mode"}
	causeHidden       = &cause{forwarded + "bypass", identity.HiddenReason}
	causeUpgrade      = &cause{forwarded + "bypass", "upgrade"}
	causePrecondition = &cause{forwarded + "bypass", "precondition is for the origin"}
	causeNoStore      = &cause{forwarded + "request", "request has no-store"}

	causeAbsent       = &cause{forwarded + "uri-miss", "nothing stored"}
	causeOtherVariant = &cause{forwarded + "vary-miss", "another variant is stored"}
	causeStoreFailed  = &cause{forwarded + "miss", "store failed"}
	causeUnproven     = &cause{forwarded + "miss", "first request through a base that may add credentials"}
	causeRefreshMode  = &cause{forwarded + "request", "refresh mode"}
	causeAsked        = &cause{forwarded + "request", "request asks for a newer response"}
	causeStale        = &cause{forwarded + "stale", "stale"}
	causeInherited    = &cause{forwarded + "stale", "left by another cache"}
)

func eventOf(outcome transport.CacheOutcome) transport.Kind {
	switch outcome {
	case transport.CacheHit:
		return transport.EventCacheHit
	case transport.CacheRevalidated:
		return transport.EventCacheRevalidated
	case transport.CacheStale:
		return transport.EventCacheStale
	case transport.CacheMiss:
		return transport.EventCacheMiss
	default:
		return transport.EventCacheBypass
	}
}

// report tells the caller and the observer the outcome. saved counts the bytes
// that did not have to be downloaded.
func (x *exchange) report(resp *http.Response, outcome transport.CacheOutcome, reason string, saved int64) *transport.Report {
	report := transport.Annotate(x.req, resp)
	report.Cache, report.Reason = outcome, reason
	if observer := x.layer.config.Observer; observer != nil && !x.background {
		observer.Emit(x.req, transport.Event{Kind: eventOf(outcome), Status: resp.StatusCode, Reason: reason, Bytes: saved})
	}
	return report
}

// reportForwarded reports a response that came from below. unstored says why it
// was not stored.
func (x *exchange) reportForwarded(resp *http.Response, outcome transport.CacheOutcome, why *cause, unstored string) *transport.Report {
	reason, status := cmp.Or(unstored, why.reason), why.status
	if unstored == "" && outcome == transport.CacheMiss {
		status += "; stored"
	}
	resp.Header[cacheStatus] = append(resp.Header[cacheStatus], status)
	report := x.report(resp, outcome, reason, 0)
	if reason == identity.HiddenReason {
		report.Warning = reason
	}
	return report
}

// statusOfAnswer is the Cache-Status of an answer from the store. why is nil
// if the origin was not asked, and originStatus is 0 if it gave no answer.
func statusOfAnswer(why *cause, originStatus int, freshFor time.Duration) string {
	var space [64]byte
	text := append(space[:0], cacheName+"; hit"...)
	if why != nil {
		text = append(space[:0], why.status...)
	}
	if originStatus != 0 {
		text = strconv.AppendInt(append(text, "; fwd-status="...), int64(originStatus), 10)
	}
	seconds := int64(freshFor / time.Second)
	if freshFor < 0 {
		seconds = min(seconds, -1)
	}
	return string(strconv.AppendInt(append(text, "; ttl="...), seconds, 10))
}

// storeFailed emits an event for an error that is a fault of the store.
func (x *exchange) storeFailed(step string, err error) bool {
	return x.layer.storeFailed(x.req, step, err)
}

func (l *Layer) storeFailed(req *http.Request, step string, err error) bool {
	if err == nil || errors.Is(err, ErrGone) || errors.Is(err, ErrTooLarge) {
		return false
	}
	l.config.Observer.Emit(req, transport.Event{Kind: transport.EventCacheError, Reason: step, Err: err})
	return true
}
