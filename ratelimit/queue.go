package ratelimit

import (
	"container/list"
	"slices"
	"time"

	"tripkit.example/tripkit/internal/waiting"
)

// A queue holds the requests that wait at a gate. Each account has a line of its
// own, so a paused one holds up no other, and the oldest request that may go is next.
type queue struct {
	lines    []*account // those with waiters
	arrivals uint64
	// outside is the waiter that is next here, and is now getting the leave of the
	// overall rate and the fleet. The others wait behind it.
	outside *waiter
	// spareSlot was booked with the fleet by a waiter that left. It is of use until it has passed.
	spareSlot time.Time

	timer    *time.Timer
	alarm    time.Time     // when dispatch should run next, or zero
	lag      time.Duration // how far admissions are behind their tokens, through no fault of theirs
	lagNoted time.Time
}

// A waiter is a request in a queue. The gate's lock guards its fields.
type waiter struct {
	request
	account *account
	place   *list.Element // nil once it has left the queue
	arrival uint64
	changed chan struct{}

	refusal *WaitError
}

func (w *waiter) notify() {
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

func (q *queue) occupied() bool { return q != nil && len(q.lines) > 0 }

// enqueue adds w, or refuses it if it can be seen to wait too long.
func (g *gate) enqueue(w *waiter, a *account, now time.Time) {
	if g.queue == nil {
		g.queue = &queue{}
	}
	ahead := 0
	if a.waiters != nil && !a.quotas.anySpent(now) { // those who wait for a quota are not ahead
		ahead = a.waiters.Len()
	}
	if w.refusal = g.tooLong(&w.request, a, ahead, now); w.refusal != nil {
		return
	}
	q := g.queue
	q.arrivals++
	w.arrival = q.arrivals
	q.add(w, a)
	if !q.alarm.After(now) || g.opensAt(a, w.route).Before(q.alarm) { // or else the timer will see to it
		g.dispatch(now)
	}
}

// tooLong returns the error for a request that should not wait, or nil.
func (g *gate) tooLong(r *request, a *account, ahead int, now time.Time) *WaitError {
	closed := a.closedUntil(r.route)
	turn := later(later(closed, a.throttle.nextToken()), g.pacer.tokenFor(ahead, now))
	missed := turn.After(now) && waiting.Misses(r.ctx, turn)
	if !missed && closed.Sub(now) <= r.maxWait() {
		return nil
	}
	return &WaitError{Host: r.host, RetryAt: turn, Wait: turn.Sub(now), Deadline: missed}
}

// refuseHopeless turns away the waiters of an account whose wait has just grown.
func (g *gate) refuseHopeless(a *account, now time.Time) {
	for _, w := range a.waiting() {
		if w.refusal = g.tooLong(&w.request, a, 0, now); w.refusal != nil {
			g.queue.remove(w)
			w.notify()
		}
	}
}

// dispatch admits every waiter that may go, and sets the timer for the next.
func (g *gate) dispatch(now time.Time) {
	q := g.queue
	if q == nil {
		return
	}
	if !q.alarm.IsZero() && now.After(q.alarm) {
		q.noteLag(now.Sub(q.alarm), now)
	}
	var alarm time.Time
	for q.occupied() && q.outside == nil && !g.full() && alarm.IsZero() {
		var next *waiter
		switch next, alarm = g.next(now); {
		case next == nil:
		case next.client.layer.hasOutside(g):
			q.outside = next
			next.notify()
		default:
			g.admitWaiter(next, now)
		}
	}
	g.setAlarm(alarm, now)
}

// next returns the oldest waiter that may go now, or else the time to look again.
func (g *gate) next(now time.Time) (oldest *waiter, again time.Time) {
	if token := g.pacer.nextToken(); token.After(now) {
		return nil, token
	}
	for _, a := range g.queue.lines {
		w, opens := a.firstReady(now)
		switch {
		case w == nil && (again.IsZero() || opens.Before(again)):
			again = opens
		case w != nil && (oldest == nil || w.arrival < oldest.arrival):
			oldest = w
		}
	}
	if oldest != nil {
		return oldest, time.Time{}
	}
	return nil, again
}

// firstReady looks past waiters whose quota is spent, for one that draws on another.
func (a *account) firstReady(now time.Time) (ready *waiter, again time.Time) {
	if opens := later(a.pausedUntil, a.throttle.nextToken()); opens.After(now) {
		return nil, opens
	}
	for place := a.waiters.Front(); place != nil; place = place.Next() {
		w := place.Value.(*waiter)
		opens := a.opensAt(w.route)
		if !opens.After(now) {
			return w, time.Time{}
		}
		if again.IsZero() || opens.Before(again) {
			again = opens
		}
	}
	return nil, again
}

func (g *gate) admitWaiter(w *waiter, now time.Time) {
	if g.admit(&w.request, w.account, now) {
		g.queue.remove(w)
		w.notify()
	}
}

func (g *gate) setAlarm(alarm, now time.Time) {
	q := g.queue
	if alarm.Equal(q.alarm) {
		return
	}
	if q.clearAlarm(); !alarm.IsZero() {
		q.alarm = alarm
		q.timer = time.AfterFunc(alarm.Sub(now), func() {
			g.mu.Lock()
			defer g.mu.Unlock()
			g.dispatch(time.Now())
		})
	}
}

func (q *queue) clearAlarm() {
	if q.timer != nil {
		q.timer.Stop()
	}
	q.timer, q.alarm = nil, time.Time{}
}

func (q *queue) noteLag(lag time.Duration, now time.Time) { q.lag, q.lagNoted = min(lag, maxLag), now }

// backdate returns the time as of which a request, free to go since opens, spends
// its tokens. Requests that follow a late timer so get back what it cost them.
func (q *queue) backdate(opens, now time.Time) time.Time {
	if q == nil || q.lag == 0 || now.Sub(q.lagNoted) > maxLag {
		return now
	}
	at := later(opens, now.Add(-q.lag))
	q.noteLag(now.Sub(at), now)
	return at
}

// add puts w in the line of a, by its time of arrival.
func (q *queue) add(w *waiter, a *account) {
	if a.waiters == nil {
		a.waiters, q.lines = list.New(), append(q.lines, a)
	}
	w.account, w.place = a, a.waiters.PushBack(w)
	for before := w.place.Prev(); before != nil && before.Value.(*waiter).arrival > w.arrival; before = w.place.Prev() {
		a.waiters.MoveBefore(w.place, before)
	}
}

func (q *queue) remove(w *waiter) {
	a := w.account
	if a.waiters.Remove(w.place); a.waiters.Len() == 0 {
		a.waiters, q.lines = nil, slices.DeleteFunc(q.lines, func(line *account) bool { return line == a })
	}
	if w.place = nil; q.outside == w {
		q.outside = nil
	}
	if !q.occupied() {
		q.clearAlarm()
	}
}

// waiting returns a copy of the account's line, which can be walked while it changes.
func (a *account) waiting() []*waiter {
	if a.waiters == nil {
		return nil
	}
	all := make([]*waiter, 0, a.waiters.Len())
	for place := a.waiters.Front(); place != nil; place = place.Next() {
		all = append(all, place.Value.(*waiter))
	}
	return all
}
