package ratelimit

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/keyed"
	"tripkit.example/tripkit/internal/urlmatch"
	"tripkit.example/tripkit/internal/waiting"
)

// A request is what the layer needs to know of an http.Request.
type request struct {
	http      *http.Request
	ctx       context.Context
	client    *roundTripper
	host, key string
	id        identity.ID
	proven    bool // an earlier response has shown what the base adds to id
	route     route

	ticket ticket        // once it is admitted
	waited time.Duration // for that
}

func (r *request) describe(t *roundTripper, req *http.Request) {
	config := &t.layer.config
	r.http, r.ctx, r.client = req, req.Context(), t
	r.id, r.proven = t.credentials.accountOf(req)
	r.host, r.route.path = urlmatch.Host(req.URL.Scheme, req.URL.Host), req.URL.Path
	r.key = r.host
	if config.Key != nil {
		if key := config.Key(req); key != "" {
			r.key = key
		}
	}
	if config.Resource != nil {
		r.route.resource = config.Resource(req)
	}
}

func (r *request) maxWait() time.Duration {
	if own, ok := maxWaitOverride.From(r.ctx); ok {
		return time.Duration(own)
	}
	return r.client.layer.config.MaxWait
}

// admit returns once r may be sent.
func (l *Layer) admit(r *request) (err error) {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	now := time.Now()
	g := l.lockGate(r, now)
	a := g.account(r.id)
	if !l.hasOutside(g) && !g.queue.occupied() && g.admit(r, a, now) {
		g.mu.Unlock()
		return nil
	}
	r.ticket, err = l.wait(g, a, r, now)
	r.waited = time.Since(now)
	return err
}

// lockGate returns the gate of r, locked.
func (l *Layer) lockGate(r *request, now time.Time) *gate {
	shard := l.gates.Lock(r.key, now)
	if g := shard.Get(r.key); g != nil {
		return g
	}
	return l.addGate(shard, r, now)
}

func (l *Layer) addGate(shard *keyed.Shard[*gate], r *request, now time.Time) *gate {
	g := &gate{mu: &shard.Mutex, first: account{id: r.id}, host: strings.Clone(r.host)} // so as not to keep the whole URL alive
	if g.key = g.host; r.key != r.host {
		g.key = strings.Clone(r.key)
	}
	g.setLimits(l.rules.Load().of(g.host), now)
	shard.Add(g.key, g)
	return g
}

// wait queues r at g, which is locked, and unlocks it.
func (l *Layer) wait(g *gate, a *account, r *request, now time.Time) (ticket, error) {
	defer g.mu.Unlock()
	defer waiting.HoldClock(r.ctx)()
	w := &waiter{request: *r, changed: make(chan struct{}, 1)}
	defer g.leave(w)
	for g.enqueue(w, a, now); w.place != nil; {
		if r.ctx.Err() != nil {
			return ticket{}, context.Cause(r.ctx)
		}
		if g.queue.outside != w {
			g.unlocked(w.sleep)
		} else if err := l.passOutside(g, w); err != nil {
			return ticket{}, err
		}
	}
	if w.refusal != nil {
		return ticket{}, w.refusal
	}
	return w.ticket, nil
}

func (w *waiter) sleep() {
	select {
	case <-w.changed:
	case <-w.ctx.Done():
	}
}

// leave takes out a waiter that gave up. It has taken nothing, so nothing is lost.
func (g *gate) leave(w *waiter) {
	if w.place == nil {
		return
	}
	heldUpOthers := g.queue.outside == w
	if g.queue.remove(w); heldUpOthers {
		g.dispatch(time.Now())
	}
}

func (g *gate) unlocked(do func()) {
	g.mu.Unlock()
	defer g.mu.Lock()
	do()
}

// hasOutside reports whether the requests at g also have an overall rate or a fleet to pass.
func (l *Layer) hasOutside(g *gate) bool {
	return (l.fleet != nil || l.hasOverall.Load()) && g != &l.overall
}

// passOutside gets the next waiter of g past the overall rate and the fleet. It
// takes the gate's own token last, so a pause that came meanwhile still holds.
func (l *Layer) passOutside(g *gate, w *waiter) error {
	var booking Booking
	var err error
	turn := l.fleet.turnOf(g, w.account)
	slot := g.queue.spareSlot
	g.queue.spareSlot = time.Time{}
	g.unlocked(func() {
		if err = l.passOverall(w.request); err == nil {
			booking, err = l.fleet.await(&w.request, turn, &slot)
		}
	})
	g.queue.spareSlot = later(g.queue.spareSlot, slot) // one that was used has passed
	if err != nil || g.queue.outside != w {
		return err
	}
	now := time.Now()
	g.queue.outside = nil
	if booking.Paused {
		g.pause(w.account, booking.Wait, now)
		g.refuseHopeless(w.account, now)
	} else {
		if booking.Wait > 0 {
			g.queue.noteLag(booking.Wait, now) // the fleet's bucket did the spacing
		}
		g.admitWaiter(w, now)
	}
	g.dispatch(now)
	return nil
}

// passOverall waits at one more gate, which all keys share. That gate has only
// a rate, so its ticket needs no settling.
func (l *Layer) passOverall(r request) error {
	if !l.hasOverall.Load() {
		return nil
	}
	g := &l.overall
	g.mu.Lock()
	_, err := l.wait(g, &g.first, &r, time.Now())
	return err
}

// admitProvisionally follows a failure of admit. It lets a client whose base may add
// credentials find that out, rather than be refused for a pause that may be another account's.
func (t *roundTripper) admitProvisionally(r *request, failure error) error {
	if _, refused := errors.AsType[*WaitError](failure); refused {
		if id, unproven := t.credentials.provisional(r.http); unproven {
			r.id, r.waited = id, 0
			return t.layer.admit(r)
		}
	}
	return failure
}
