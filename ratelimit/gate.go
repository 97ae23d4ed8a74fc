package ratelimit

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"tripkit.example/tripkit/internal/identity"
)

// A gate is the state of one key: the limits that the user set, and an account
// for each identity, with the limits that the server set. Its methods expect mu held.
type gate struct {
	mu          *sync.Mutex
	pacer       *pacer
	maxInFlight int
	inFlight    int
	queue       *queue  // nil until a request has had to wait
	first       account // that of the request which made the gate, as most see no other
	others      map[identity.ID]*account
	key, host   string
}

// A ticket is the leave to send one request.
type ticket struct {
	gate     *gate
	account  *account
	resource *resource // nil if it is not known which quota the request draws on
	reading  uint32    // the resource's when the request was sent
	era      uint32    // the account's when the request was sent
	slot     bool      // it counts against MaxInFlight until its body ends
}

func (g *gate) account(id identity.ID) *account {
	if id == g.first.id {
		return &g.first
	}
	found := g.others[id]
	if found == nil {
		if g.others == nil {
			g.others = map[identity.ID]*account{}
		}
		found = &account{id: id}
		g.others[id] = found
	}
	return found
}

func (g *gate) setLimits(limits Rule, now time.Time) {
	limit, burst := cmp.Or(limits.Rate, rate.Inf), cmp.Or(limits.Burst, 1)
	switch {
	case limit >= rate.Inf:
		g.pacer = nil
	case g.pacer == nil:
		g.pacer = newPacer(limit, burst)
	default:
		g.pacer.bucket.SetBurstAt(now, burst)
		g.pacer.setRate(limit, now)
	}
	g.maxInFlight = limits.MaxInFlight
	if g.queue.occupied() {
		for _, a := range slices.Clone(g.queue.lines) {
			g.refuseHopeless(a, now)
		}
	}
	g.dispatch(now)
}

func (g *gate) full() bool { return g.maxInFlight > 0 && g.inFlight >= g.maxInFlight }

// opensAt returns the time from which every rate and pause lets a request go.
func (g *gate) opensAt(a *account, to route) time.Time {
	return later(g.pacer.nextToken(), a.opensAt(to))
}

// admit gives r a ticket, if nothing holds it back. It does not look at the queue.
func (g *gate) admit(r *request, a *account, now time.Time) bool {
	if g.full() || (g.pacer != nil || a.limited()) && !g.spend(r, a, now) {
		return false
	}
	g.inFlight++
	a.open++
	a.meter.count(now, a.throttle.interval())
	r.ticket.gate, r.ticket.account, r.ticket.era, r.ticket.slot = g, a, a.era, g.maxInFlight > 0
	return true
}

// spend takes what r needs of every rate and quota, or else nothing.
func (g *gate) spend(r *request, a *account, now time.Time) bool {
	opens := g.opensAt(a, r.route)
	if opens.After(now) {
		return false
	}
	at := g.queue.backdate(opens, now)
	g.pacer.take(at, now)
	a.takeToken(at, now)
	if r.ticket.resource = a.quotas.find(r.route); r.ticket.resource != nil {
		r.ticket.reading = r.ticket.resource.send(now)
	}
	return true
}

// release ends a request's time in flight.
func (g *gate) release() {
	g.inFlight--
	if g.queue.occupied() {
		g.dispatch(time.Now())
	}
}

// idle forgets idle accounts, and reports whether the gate has nothing to remember.
func (g *gate) idle(now time.Time) bool {
	firstIsIdle := g.first.idle(now)
	if firstIsIdle {
		g.first = account{id: g.first.id}
	}
	maps.DeleteFunc(g.others, func(_ identity.ID, a *account) bool { return a.idle(now) })
	if len(g.others) > 0 {
		return false
	}
	g.others = nil
	return g.inFlight == 0 && firstIsIdle && g.pacer.rested(now) && (g.queue == nil || !g.queue.spareSlot.After(now))
}
