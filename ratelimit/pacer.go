package ratelimit

import (
	"math"
	"time"

	"golang.org/x/time/rate"

	"tripkit.example/tripkit/internal/pushback"
)

const (
	// maxLag is how much of a timer's lateness is made up for. Timers are about a
	// millisecond late, which at burst 1 would cap any rate near 1,000 a second.
	maxLag = 20 * time.Millisecond
	// lateDiscount slows a pacer that makes up for lateness by more than maxLag in
	// a second, so that no second holds more requests than the rate allows.
	lateDiscount = 0.975
)

// A pacer is a token bucket that is never reserved ahead, so a change of rate or
// a cancelled waiter leaves nothing to undo. A nil pacer has no limit.
type pacer struct {
	bucket    rate.Limiter
	limit     rate.Limit
	last      time.Time // of the latest change to bucket
	due       time.Time // of the next token
	lateUntil time.Time
	spare     int // whole tokens that bucket is known to hold
}

func newPacer(limit rate.Limit, burst int) *pacer {
	return &pacer{bucket: *rate.NewLimiter(limit, burst), limit: limit}
}

func (p *pacer) nextToken() time.Time {
	if p == nil {
		return time.Time{}
	}
	return p.due
}

func (p *pacer) rate() rate.Limit {
	if p == nil {
		return rate.Inf
	}
	return p.limit
}

// take spends a token as of at, which is not before nextToken nor after now.
func (p *pacer) take(at, now time.Time) {
	if p == nil {
		return
	}
	if at.Before(now) {
		p.lateUntil = now.Add(time.Second)
	}
	p.last = later(p.last, at)
	p.bucket.ReserveN(p.last, 1)
	if p.spare--; p.spare > 0 && p.lateUntil.IsZero() { // reading the bucket costs as much as taking from it
		p.due = p.last
	} else {
		p.setRate(p.limit, p.last)
	}
}

// setRate changes the rate from the given time on.
func (p *pacer) setRate(limit rate.Limit, from time.Time) {
	p.limit, p.last = limit, later(p.last, from)
	if p.last.Before(p.lateUntil) {
		limit *= lateDiscount
	}
	if limit != p.bucket.Limit() {
		p.bucket.SetLimitAt(p.last, limit)
	}
	tokens := p.bucket.TokensAt(p.last)
	p.due, p.spare = p.last.Add(timeFor(1-tokens, limit)), int(min(tokens, math.MaxInt32))
}

// tokenFor forecasts the token of a request that has others ahead of it.
func (p *pacer) tokenFor(ahead int, now time.Time) time.Time {
	if p == nil {
		return now
	}
	return now.Add(timeFor(float64(ahead+1)-p.bucket.TokensAt(now), p.limit))
}

// rested reports whether a new pacer would do as well.
func (p *pacer) rested(now time.Time) bool {
	return p == nil || p.bucket.TokensAt(now) >= float64(p.bucket.Burst())
}

func timeFor(tokens float64, limit rate.Limit) time.Duration {
	return pushback.Seconds(max(tokens, 0) / float64(limit))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
