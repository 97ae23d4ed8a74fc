package dedupe

import (
	"context"
	"errors"
	"net/http"
	"time"

	"tripkit.example/tripkit/internal/fanout"
	"tripkit.example/tripkit/internal/stack"
	"tripkit.example/tripkit/transport"
)

var errExited = errors.New("dedupe: the transport ended its goroutine without an answer")

// joinableFor bounds how long a fetch takes new callers before its header, and again after
// it. Without a bound, one stalled connection would catch all later callers that have no deadline.
const joinableFor = 30 * time.Second

// overdueAfter is when those who have joined take a fetch for stalled.
const overdueAfter = 2 * time.Minute

// A flight is one fetch and the callers who wait for it. The first of them, its leader,
// gets the outcome whatever it is, and the others only a response that may be shared.
type flight struct {
	ask    request // a copy, which outlives the leader's own
	ctx    fetchContext
	stream fanout.Stream
	began  time.Time

	// The table's mutex guards these.
	joined    bool
	joinUntil time.Time

	// The rest is set before landed is closed.
	landed   chan struct{}
	resp     *http.Response
	shared   *sharedResponse // nil if resp is the leader's alone
	err      error
	panicked any
}

func newFlight(ask request, now time.Time) *flight {
	f := &flight{ask: ask, began: now, joinUntil: now.Add(joinableFor), landed: make(chan struct{})}
	f.ctx.Context, f.ctx.cancel = context.WithCancelCause(context.WithoutCancel(ask.Context()))
	f.ctx.deadline, f.ctx.bounded = ask.Context().Deadline()
	f.ask.Request = ask.Clone(&f.ctx)
	f.ask.Cancel = nil // set by Client.Timeout, for the leader alone
	f.stream.Init(f, &ask.via.limits)
	return f
}

// admit returns the body for a new caller, or nil if it cannot join.
func (f *flight) admit(ask request, now time.Time) *fanout.Reader {
	if !f.ask.matches(ask) || !now.Before(f.joinUntil) {
		return nil
	}
	if f.ctx.isAbove(ask.Context()) {
		return nil // the fetch has come round to the coalescer again, and would wait for itself
	}
	body := f.stream.Join(ask.Context())
	if body != nil {
		f.joined = true
		f.ctx.extend(ask.Context().Deadline())
	}
	return body
}

// LeftBehind implements fanout.Owner.
func (f *flight) LeftBehind() { f.ask.via.flights.oweLoneTurn(f.ask.key) }

// Interrupt implements fanout.Owner.
func (f *flight) Interrupt(cause error) { f.ctx.cancel(cause) }

// Deserted implements fanout.Owner.
func (f *flight) Deserted() { f.ask.via.flights.remove(f) }

func (f *flight) lead(req *http.Request, body *fanout.Reader, below http.RoundTripper) (*http.Response, error) {
	if req.Context().Done() == nil {
		f.fetch(below) // this leader cannot leave early
	} else {
		go func() {
			stack.Grow()
			f.fetch(below)
		}()
	}
	if err := f.await(req.Context(), body); err != nil {
		return nil, err
	}
	switch {
	case f.shared != nil:
		return f.shared.copyFor(req, body, true), nil
	case f.resp != nil:
		return handOver(req, f.resp, body), nil
	}
	_ = body.Close()
	if f.panicked != nil {
		panic(f.panicked)
	}
	return nil, f.err
}

// isOverdue waits, and reports whether f has gone without a header for too long. A caller
// with a deadline stays, as a second fetch would only leave it less time.
func (f *flight) isOverdue(ctx context.Context) bool {
	if _, bounded := ctx.Deadline(); bounded {
		return false
	}
	due := time.NewTimer(time.Until(f.began.Add(overdueAfter)))
	defer due.Stop()
	select {
	case <-due.C:
		return true
	case <-f.landed:
	case <-ctx.Done():
	}
	return false
}

// follow returns nil and nil if the caller has to send its own request.
func (f *flight) follow(ask request, body *fanout.Reader) (*http.Response, error) {
	req := ask.Request
	if err := f.await(req.Context(), body); err != nil {
		return nil, err
	}
	if f.shared == nil {
		_ = body.Close()
		return nil, nil
	}
	f.ask.via.config.Observer.Emit(req, transport.Event{Kind: transport.EventCoalesced, Status: f.shared.head.StatusCode})
	resp := f.shared.copyFor(req, body, false)
	if ask.via != f.ask.via { // the fetch never met this caller's base
		transport.Annotate(req, resp).Inconclusive = true
	}
	return resp, nil
}

func (f *flight) await(ctx context.Context, body *fanout.Reader) error {
	select {
	case <-f.landed:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		_ = body.Close()
	}
	return context.Cause(ctx)
}

func (f *flight) fetch(below http.RoundTripper) {
	defer close(f.landed)
	defer func() {
		if f.panicked = recover(); f.resp == nil {
			f.ask.via.flights.remove(f)
		}
	}()
	f.err = errExited
	if f.resp, f.err = below.RoundTrip(f.ask.Request); f.err == nil {
		f.land(f.resp)
	}
}

func (f *flight) land(resp *http.Response) {
	mayShare := f.ask.via.judge(f.ask, resp)
	var joinUntil time.Time
	if mayShare && f.allowsLatecomers(resp) {
		if left := freshFor(resp); left > 0 {
			joinUntil = time.Now().Add(min(left, joinableFor))
		}
	}
	if alone := f.ask.via.flights.land(f, joinUntil); mayShare && !alone {
		f.shared = share(f.ask.Request, resp)
	}
	f.stream.Start(resp.Body, resp.ContentLength, !joinUntil.IsZero())
}

// allowsLatecomers reports whether callers may join while the body streams. They did not
// ask before the origin answered, so nothing may hint that they want a newer answer.
func (f *flight) allowsLatecomers(resp *http.Response) bool {
	return resp.ContentLength != 0 && !isBodiless(f.ask.Request, resp) &&
		len(f.ask.Header["Cache-Control"]) == 0 && !transport.HasOverrides(&f.ctx)
}
