package ratelimit

import (
	"container/list"
	"time"

	"tripkit.example/tripkit/internal/identity"
)

// memory is how long what a server taught is kept for an account that is not in use.
const memory = 5 * time.Minute

// An account holds what a server has asked of one identity.
type account struct {
	id          identity.ID
	open        int    // requests that wait for their response headers
	era         uint32 // counts slow-downs, to tell news from the echo of an earlier one
	overloads   uint32 // 5xx answers with Retry-After in a row
	meter       meter
	pausedUntil time.Time
	throttle    *throttle  // nil unless the server has refused requests
	quotas      *quotas    // nil unless the server has stated one
	waiters     *list.List // of *waiter, oldest first; nil while there are none
}

// opensAt returns the time from which the server's limits let a request go.
func (a *account) opensAt(to route) time.Time {
	if a.throttle == nil && a.quotas == nil {
		return a.pausedUntil
	}
	return later(later(a.pausedUntil, a.throttle.nextToken()), a.quotas.opensAt(to, a.open))
}

// closedUntil returns the end of the wait that the server has ordered. Unlike
// opensAt, no response to come can bring it nearer.
func (a *account) closedUntil(to route) time.Time {
	return later(a.pausedUntil, a.quotas.spentUntil(to))
}

// limited reports whether the server has ever asked anything of the account.
func (a *account) limited() bool {
	return a.throttle != nil || a.quotas != nil || !a.pausedUntil.IsZero()
}

// takeToken is for a request that goes out now, on a token that was due at the given time.
func (a *account) takeToken(at, now time.Time) {
	switch {
	case a.throttle == nil:
	case a.unusedFor(memory, now):
		a.throttle = nil
	default:
		a.throttle.take(at, now)
	}
}

func (a *account) unusedFor(length time.Duration, now time.Time) bool {
	return now.Sub(later(a.meter.latest, a.pausedUntil)) > length
}

func (a *account) idle(now time.Time) bool {
	if a.open > 0 || a.waiters != nil || a.quotas.binding(now) {
		return false
	}
	if a.throttle != nil || a.quotas != nil || a.overloads > 0 {
		return a.unusedFor(memory, now)
	}
	return a.unusedFor(meterSpan, now)
}
