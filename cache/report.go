package cache

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"time"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/rfc9111"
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

// report tells the caller and the observer the outcome. saved counts the bytes
// that did not have to be downloaded.
func (x *exchange) report(resp *http.Response, end outcome, reason string, saved int64) *transport.Report {
	report := transport.Annotate(x.req, resp)
	report.Cache, report.Reason = outcomes[end].name, reason
	if x.layer.policy.Shared && rfc9111.SaysPrivate(resp.Header) {
		report.Private = true
	}
	if x.background {
		return report
	}
	x.layer.tally.ended[end].Add(1)
	if saved != 0 {
		x.layer.tally.bytesSaved.Add(saved)
	}
	if observer := x.layer.config.Observer; observer != nil {
		observer.Emit(x.req, transport.Event{Kind: outcomes[end].event, Status: resp.StatusCode, Reason: reason, Bytes: saved})
	}
	return report
}

// reportForwarded reports a response that came from below. unstored says why it
// was not stored.
func (x *exchange) reportForwarded(resp *http.Response, end outcome, why *cause, unstored string) *transport.Report {
	reason, status := cmp.Or(unstored, why.reason), why.status
	if unstored == "" && end == miss {
		status += "; stored"
	}
	if earlier := resp.Header[cacheStatus]; earlier == nil {
		resp.Header[cacheStatus] = []string{status} // cheaper than an append
	} else {
		resp.Header[cacheStatus] = append(earlier, status)
	}
	report := x.report(resp, end, reason, 0)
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
	l.reportError(req, step, err)
	return true
}

func (l *Layer) reportError(req *http.Request, step string, err error) {
	l.tally.errors.Add(1)
	l.config.Observer.Emit(req, transport.Event{Kind: transport.EventCacheError, Reason: step, Err: err})
}
