package ratelimit

import (
	"math"
	"time"

	"golang.org/x/time/rate"
)

const (
	// A refusal that names no wait gets firstGuess, doubled for as long as nothing
	// is accepted, up to lastGuess.
	firstGuess = time.Second
	lastGuess  = 32 * time.Second

	// blindRate is for an account with no rate whose very first requests were refused.
	blindRate = 8

	// Growth is measured in rounds. A round is as long as the pause that one more
	// refusal would cost, within these bounds.
	shortestRound = time.Second
	longestRound  = 5 * time.Second
	// plateau is the number of rounds after which growth by itself would have made
	// the rate e times as high. Nearly all of that comes in the last third.
	plateau = 20.0
	// maxGrowth bounds the growth of one round, as a logarithm.
	maxGrowth = 0.35
)

// A throttle paces an account at the rate that the server is thought to allow.
//
// If n requests were accepted in t seconds and the server then asked for a pause
// p, its limit lies between n/(t+p) and n/t. The throttle resumes at the geometric
// mean. The rate then grows with each success: at first by as much as the two
// bounds leave in doubt, and ever faster once a refusal is overdue.
type throttle struct {
	*pacer

	// The run of requests that ended in the refusal.
	era      uint32
	before   float64 // the rate in force then; may be rate.Inf
	accepted int
	length   time.Duration
	endedAt  time.Time

	guess  time.Duration // the last pause that the server did not name
	worked bool          // a request has been accepted since the refusal
	round  time.Duration
	doubt  float64 // growth in a round, as a logarithm
	rounds float64 // since the refusal
}

func (t *throttle) nextToken() time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.due
}

func (t *throttle) interval() time.Duration {
	if t == nil {
		return 0
	}
	return timeFor(1, t.limit)
}

// noteRefused lowers the rate, and returns the length of the pause. ceiling is the
// configured rate. All refusals of requests from one era are one signal.
func (a *account) noteRefused(era uint32, asked time.Duration, ceiling rate.Limit, now time.Time) time.Duration {
	t := a.throttle
	switch {
	case era == a.era:
		t = a.beginEra(ceiling, now)
	case t == nil || era != t.era || t.worked:
		return asked // about a rate that is long gone
	default:
		t.accepted--
	}
	if asked == 0 {
		asked = max(t.guess-now.Sub(later(t.endedAt, a.meter.latest)), 0)
	}
	t.estimate(later(a.pausedUntil, now.Add(asked)).Sub(t.endedAt), ceiling)
	return asked
}

// beginEra sets up the throttle for a new signal.
func (a *account) beginEra(ceiling rate.Limit, now time.Time) *throttle {
	sent, length := a.meter.end(now)
	a.meter.latest = time.Time{}
	t := a.throttle
	switch {
	case t == nil:
		t = &throttle{before: float64(ceiling), accepted: sent - 1, length: length, endedAt: now, guess: firstGuess}
	case t.worked || sent > 1 && t.accepted <= 0:
		*t = throttle{before: float64(min(t.limit, ceiling)), accepted: sent - 1, length: length, endedAt: now, guess: firstGuess}
	default: // the pause was too short, so the same run gets a longer one
		t.accepted += sent - 1
		t.guess = min(2*t.guess, lastGuess)
	}
	t.era, a.throttle = a.era, t
	a.era++
	return t
}

// estimate sets the rate from the run and the whole pause that followed it.
func (t *throttle) estimate(pause time.Duration, ceiling rate.Limit) {
	t.round = min(max(pause, shortestRound), longestRound)
	pause = max(pause, shortestRound)
	// A run that took no time says little about a rate, and must not claim any.
	length := max(t.length, t.round/100).Seconds()
	upper := min(float64(t.accepted)/length, t.before)
	lower := min(float64(t.accepted)/(length+pause.Seconds()), t.before*0.8)
	if t.accepted <= 0 {
		upper = min(t.before, 2*blindRate)
		if t.before < float64(rate.Inf) {
			upper = t.before
		}
		lower = upper / 4
	}
	// One refusal is too little to go by for a crawl of less than a request a second.
	limit := max(math.Sqrt(lower*upper), min(t.before/2, 1))
	t.doubt = min(max(0.05*math.Log(upper/lower), 0.005), 0.08)
	t.pacer = newPacer(min(rate.Limit(limit), ceiling), 1)
}

// noteAccepted lets the rate recover. Only successes do, so neither a run of quick
// errors nor an idle caller ever raises it.
func (a *account) noteAccepted(era uint32, ceiling rate.Limit, now time.Time) {
	t := a.throttle
	if t == nil || era != a.era {
		return
	}
	t.worked = true
	step := min(1/(float64(t.limit)*t.round.Seconds()), 0.5)
	t.rounds += step
	growth := min(t.doubt+5*math.Pow(t.rounds/plateau, 4)/plateau, maxGrowth)
	if grown := t.limit * rate.Limit(math.Exp(growth*step)); grown < ceiling {
		t.setRate(grown, t.last)
	} else {
		a.throttle = nil
	}
	_ = now
}
