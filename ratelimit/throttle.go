package ratelimit

import (
	"math"
	"time"

	"golang.org/x/time/rate"
)

const (
	// A refusal that names no wait gets firstGuess. For as long as nothing is
	// accepted, each further one doubles the time waited, by lastGuess at most.
	firstGuess = time.Second
	lastGuess  = 32 * time.Second

	// blindRate is for an account with no rate whose very first requests were refused.
	blindRate = 8

	// Growth is measured in rounds. A round is as long as the pause that one more
	// refusal would cost, within these bounds.
	shortestRound = time.Second
	longestRound  = 2 * time.Second
)

// The shape of recovery, found by simulation. Growth is that of one round, as a logarithm.
const (
	// The rate closes part of its distance to a point just short of the upper bound,
	approachTo    = 0.9
	approachShare = 0.3
	maxApproach   = 0.08
	// rests there, and after about plateau rounds takes off to find a higher limit.
	plateau   = 14
	steepness = 13
	maxGrowth = 0.4
)

// A throttle paces an account at the rate that the server is thought to allow.
//
// If n requests were accepted in t seconds and the server then asked for a pause
// p, its limit lies between n/(t+p) and n/t. The throttle resumes at the geometric
// mean, and successes raise it from there. Each search for a higher limit ends in
// another pause, so the length of the plateau trades throughput for alertness.
type throttle struct {
	*pacer
	refused run  // the run that drew the latest refusal
	earlier *run // the run before, if nothing has been accepted since it ended

	round  time.Duration
	upper  float64 // the upper bound
	rounds float64 // since the refusal
}

// A run is a stretch of requests that ended in a refusal.
type run struct {
	rate     float64 // in force at its end; may be rate.Inf
	accepted int     // goes down as more refusals arrive
	length   time.Duration
	endedAt  time.Time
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
	switch {
	case era == a.era:
		a.beginEra(ceiling, now)
	case a.throttle == nil || era+1 != a.era || a.throttle.rounds > 0:
		return asked // about a rate that is long gone
	}
	t := a.throttle
	t.refused.accepted--
	basis := t.basis()
	if asked == 0 {
		guess := min(max(t.refused.endedAt.Sub(basis.endedAt), firstGuess), lastGuess)
		asked = t.refused.endedAt.Add(guess).Sub(now)
	}
	t.estimate(basis, later(a.pausedUntil, now.Add(asked)).Sub(basis.endedAt), ceiling)
	return asked
}

func (a *account) beginEra(ceiling rate.Limit, now time.Time) {
	sent, length := a.meter.run()
	next := &throttle{refused: run{float64(ceiling), sent, length + now.Sub(a.meter.latest), now}}
	if t := a.throttle; t != nil {
		next.refused.rate = float64(min(t.limit, ceiling))
		if t.rounds == 0 {
			next.earlier = new(t.basis())
		}
	}
	a.throttle, a.meter = next, meter{latest: now}
	a.era++
}

// basis returns the run to judge by. If nothing got through after a pause, it was
// not the rate that was wrong: the earlier run needed a longer pause.
func (t *throttle) basis() run {
	if t.earlier != nil && t.refused.accepted <= 0 {
		return *t.earlier
	}
	return t.refused
}

// estimate sets the rate from a run and the whole pause that followed it.
func (t *throttle) estimate(r run, pause time.Duration, ceiling rate.Limit) {
	pause = max(pause, shortestRound)
	t.round = min(pause, longestRound)
	// A run that took no time must not pass for an endless rate.
	length := max(r.length, t.round/100).Seconds()
	upper := min(float64(r.accepted)/length, r.rate)
	if 2*upper >= r.rate {
		upper = r.rate // the run kept up with a growing rate, and its average lags behind
	}
	lower := min(float64(r.accepted)/(length+pause.Seconds()), 0.8*r.rate)
	if r.accepted <= 0 { // nothing to go by, so the rate is halved
		if upper = r.rate; upper == float64(rate.Inf) {
			upper = 2 * blindRate
		}
		lower = upper / 4
	}
	// It takes more than one refusal to go below a request a second.
	limit := max(math.Sqrt(lower*upper), min(r.rate/2, 1))
	t.upper, t.pacer = upper, newPacer(min(rate.Limit(limit), ceiling), 1)
}

// noteAccepted lets the rate recover. Only successes do, so a run of quick errors
// never raises it.
func (a *account) noteAccepted(era uint32, ceiling rate.Limit) {
	t := a.throttle
	if t == nil || era != a.era {
		return
	}
	step := min(1/(float64(t.limit)*t.round.Seconds()), 0.5)
	t.rounds += step
	approach := min(max(approachShare*math.Log(approachTo*t.upper/float64(t.limit)), 0), maxApproach)
	growth := min(approach+math.Pow(t.rounds/plateau, steepness), maxGrowth)
	t.setRate(t.limit*rate.Limit(math.Exp(growth*step)), t.last)
	sent, length := a.meter.run()
	if t.limit >= ceiling || t.rounds > plateau && length >= meterSpan && float64(t.limit)*length.Seconds() > 4*float64(sent) {
		a.throttle = nil // it is back at the configured rate, or far above what is asked of it
	}
}
