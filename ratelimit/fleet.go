package ratelimit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/pushback"
	"tripkit.example/tripkit/internal/waiting"
	"tripkit.example/tripkit/transport"
)

const (
	// sharedRest is how long a Shared is left alone after it has failed.
	sharedRest = time.Second
	// probeWait is how long a request waits to hear whether it is back.
	probeWait = 10 * time.Millisecond
)

// A fleet is the layer's side of a Shared, whose failures it absorbs. A nil fleet
// lets everything pass.
type fleet struct {
	shared   Shared
	timeout  time.Duration
	observer transport.Observer
	retryAt  atomic.Pointer[time.Time] // nil while shared works
}

// turnOf expects the gate locked.
func (f *fleet) turnOf(g *gate, a *account) Turn {
	if f == nil {
		return Turn{}
	}
	turn := Turn{Key: g.sharedKey(), Account: sharedAccount(a.id), Rate: g.pacer.rate(), Burst: 1}
	if g.pacer != nil {
		turn.Burst = g.pacer.bucket.Burst()
	}
	return turn
}

// sharedKey hides a key of the user's making, which may well be a token.
func (g *gate) sharedKey() string {
	if g.key == g.host {
		return g.host
	}
	sum := sha256.Sum256([]byte(g.key))
	return hex.EncodeToString(sum[:16])
}

func sharedAccount(id identity.ID) string {
	if id == (identity.ID{}) {
		return ""
	}
	return hex.EncodeToString(id[:])
}

// await books a slot and waits for it. It returns the fleet's pause if there is
// one, and otherwise the time that the booking took. A request that cannot use its slot leaves
// it in *slot for the next. If each booked its own, refusals would push the fleet ever further back.
func (f *fleet) await(r *request, turn Turn, slot *time.Time) (Booking, error) {
	if f == nil {
		return Booking{}, nil
	}
	start := time.Now()
	booking := Booking{Wait: slot.Sub(start)}
	if booking.Wait <= 0 {
		booking = f.reserve(r.http, turn)
	}
	if !booking.Paused && booking.Wait > 0 {
		if *slot = time.Now().Add(booking.Wait); waiting.Misses(r.ctx, *slot) {
			return Booking{}, &WaitError{Host: r.host, RetryAt: *slot, Wait: booking.Wait, Deadline: true}
		}
		if err := waiting.Sleep(r.ctx, booking.Wait); err != nil {
			return Booking{}, err
		}
		booking = f.reserve(r.http, pauseOnly(turn)) // another worker may have been refused meanwhile
	}
	if !booking.Paused {
		booking.Wait = time.Since(start)
	}
	return booking, context.Cause(r.ctx)
}

// pauseOnly returns a Turn that books nothing.
func pauseOnly(turn Turn) Turn {
	turn.Rate = rate.Inf
	return turn
}

func (f *fleet) reserve(req *http.Request, turn Turn) Booking {
	if f.retryAt.Load() != nil && !f.recovered(req, turn) {
		return Booking{}
	}
	booking, _ := f.ask(req.Context(), req, turn)
	return booking
}

func (f *fleet) ask(ctx context.Context, req *http.Request, turn Turn) (booking Booking, ok bool) {
	ok = f.call(ctx, req, func(ctx context.Context) (err error) {
		booking, err = f.shared.Reserve(ctx, turn)
		return err
	})
	if !ok || booking.Wait <= 0 {
		return Booking{}, ok
	}
	booking.Wait = min(booking.Wait, pushback.Longest)
	return booking, true
}

// recovered tries a Shared that failed, if it has rested. The probe goes on by
// itself, so that a Shared that hangs does not hold up the queue once a second.
func (f *fleet) recovered(req *http.Request, turn Turn) bool {
	due, now := f.retryAt.Load(), time.Now()
	if due == nil || now.Before(*due) || !f.retryAt.CompareAndSwap(due, new(now.Add(f.timeout+sharedRest))) {
		return due == nil
	}
	heard, done := context.WithTimeout(req.Context(), probeWait)
	defer done()
	probe := req.Clone(context.WithoutCancel(req.Context()))
	go func() {
		defer done()
		if _, ok := f.ask(probe.Context(), probe, pauseOnly(turn)); ok {
			f.retryAt.Store(nil)
		}
	}()
	<-heard.Done()
	return f.retryAt.Load() == nil
}

// pause tells the other workers, even if the caller has left.
func (f *fleet) pause(req *http.Request, g *gate, id identity.ID, length time.Duration) {
	if f != nil && f.retryAt.Load() == nil {
		f.call(context.WithoutCancel(req.Context()), req, func(ctx context.Context) error {
			return f.shared.Pause(ctx, g.sharedKey(), sharedAccount(id), min(length, pushback.Longest))
		})
	}
}

// call reports whether do succeeded in time.
func (f *fleet) call(ctx context.Context, req *http.Request, do func(context.Context) error) bool {
	bounded, cancel := context.WithTimeout(ctx, f.timeout)
	defer cancel()
	err := do(bounded)
	if err != nil && ctx.Err() == nil { // a caller that leaves is no fault of the Shared
		f.retryAt.Store(new(time.Now().Add(sharedRest)))
		f.observer.Emit(req, transport.Event{Kind: transport.EventLimitError, Reason: "shared limiter failed", Err: err})
	}
	return err == nil
}
