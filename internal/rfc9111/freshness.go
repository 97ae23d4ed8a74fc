package rfc9111

import "time"

// A Policy is the user's part in each decision.
type Policy struct {
	Shared       bool
	MaxHeuristic time.Duration
	// TTL, if positive, replaces what the origin says of lifetime and reuse.
	TTL          time.Duration
	StaleIfError time.Duration
}

// A Use is a way to answer a request from a stored response.
type Use uint8

// The uses of a stored response.
const (
	Validate        Use = iota // ask the origin first
	Fresh                      // serve it
	Stale                      // serve it, since the request accepts that
	StaleAndRefresh            // serve it, and ask the origin meanwhile
)

// Age returns the value of the Age field of an answer (§4.2.3).
func (r *Response) Age(now time.Time) time.Duration { return r.InitialAge + r.heldFor(now) }

// heldFor takes the absolute value, so that a clock set back ages an entry
// rather than preserving it.
func (r *Response) heldFor(now time.Time) time.Duration {
	return min(now.Sub(r.Received).Abs(), forever)
}

// FreshFor returns the time until r goes stale, which is negative afterwards (§4.2).
func (p Policy) FreshFor(r *Response, now time.Time) time.Duration {
	if p.TTL > 0 {
		return p.TTL - r.heldFor(now)
	}
	return p.lifetime(r) - r.Age(now)
}

func (p Policy) lifetime(r *Response) time.Duration {
	if stated := p.statedLifetime(r); stated.Set {
		return stated.Value
	}
	if r.allowsHeuristics() { // §4.2.2
		return max(min(r.unchangedFor/10, p.MaxHeuristic), 0)
	}
	return 0
}

// statedLifetime follows §4.2.1.
func (p Policy) statedLifetime(r *Response) Seconds {
	switch {
	case p.Shared && r.SMaxAge.Set:
		return r.SMaxAge
	case r.MaxAge.Set:
		return r.MaxAge
	}
	return r.expires
}

// Judge decides how r may answer a request that carries the directives asked (§4).
func (p Policy) Judge(r *Response, asked *Directives, now time.Time) Use {
	left := p.FreshFor(r, now)
	tooOld := asked.MaxAge.Set && r.Age(now) >= asked.MaxAge.Value
	if r.Immutable && left > 0 { // RFC 8246 §2: a reload need not ask
		tooOld = tooOld && asked.MaxAge.Value > 0
	}
	switch {
	case asked.NoCache || tooOld || p.alwaysValidates(r) || asked.MinFresh.Set && left < asked.MinFresh.Value:
		return Validate
	case left > 0:
		return Fresh
	case p.forbidsStale(r):
		return Validate
	case asked.MaxStale.covers(-left):
		return Stale
	case p.TTL <= 0 && !asked.MaxAge.Set && !asked.MaxStale.Set && r.StaleWhileRevalidate.covers(-left): // RFC 5861 §3
		return StaleAndRefresh
	}
	return Validate
}

// ServesOnError reports whether r may stand in when the origin fails (RFC 5861 §4).
func (p Policy) ServesOnError(r *Response, asked *Directives, now time.Time) bool {
	if p.alwaysValidates(r) || p.forbidsStale(r) {
		return false
	}
	staleFor := -p.FreshFor(r, now)
	if asked.StaleIfError.Set {
		return asked.StaleIfError.covers(staleFor)
	}
	return !asked.NoCache && (r.StaleIfError.covers(staleFor) || p.StaleIfError > 0 && staleFor <= p.StaleIfError)
}

// alwaysValidates also catches what was stored under a TTL, or by a private
// cache on the same store.
func (p Policy) alwaysValidates(r *Response) bool {
	return p.Shared && r.Private || p.TTL <= 0 && (r.NoCache || r.forbidsStoring(r.Status))
}

// forbidsStale follows §4.2.4.
func (p Policy) forbidsStale(r *Response) bool {
	return p.TTL <= 0 && (r.MustRevalidate || p.Shared && (r.ProxyRevalidate || r.SMaxAge.Set))
}
