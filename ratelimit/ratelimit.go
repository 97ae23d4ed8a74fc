// Package ratelimit keeps requests to the rate that you set, and to the rate that
// the server allows.
//
// Your limits hold for each host: a rate, a burst and a cap on requests in flight.
// The server's hold for each account on that host: a 429 pauses the account and
// lowers its rate for a while, and quota headers keep it from being refused at all.
// Requests wait in order. One that would wait too long fails with a [WaitError].
package ratelimit

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/keyed"
	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/reqbody"
	"tripkit.example/tripkit/internal/respbody"
	"tripkit.example/tripkit/transport"
)

// A Layer paces requests. The clients that it wraps share its limits.
type Layer struct {
	config Config
	gates  *keyed.Table[*gate]
	fleet  *fleet

	changing sync.Mutex
	rules    atomic.Pointer[rules]

	hasOverall atomic.Bool
	overall    gate
}

// New returns a Layer, or an error that names the invalid field.
func New(config Config) (*Layer, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	config = config.withDefaults()
	l := &Layer{config: config, gates: keyed.New((*gate).idle), overall: gate{mu: new(sync.Mutex)}}
	l.rules.Store(rulesOf(config))
	if config.Shared != nil {
		l.fleet = &fleet{shared: config.Shared, timeout: config.SharedTimeout, observer: config.Observer}
	}
	if config.OverallRate > 0 {
		return l, l.SetOverallRate(config.OverallRate)
	}
	return l, nil
}

type maxWait time.Duration

var maxWaitOverride transport.Override[maxWait]

// WithMaxWait returns a context whose requests have another [Config.MaxWait].
// Here 0 means what it says: they sit out no pause at all.
func WithMaxWait(ctx context.Context, wait time.Duration) context.Context {
	return maxWaitOverride.With(ctx, maxWait(max(wait, 0)))
}

// Wrap returns next behind the layer. Nil is [http.DefaultTransport].
func (l *Layer) Wrap(next http.RoundTripper) http.RoundTripper {
	below := link.To(next)
	return &roundTripper{below, l, newCredentials(below.Next(), l.config.Identity)}
}

type roundTripper struct {
	link.Link
	layer       *Layer
	credentials *credentials
}

// shortestWait is the least time that counts as having been queued.
const shortestWait = 100 * time.Microsecond

func (t *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	var r request
	r.describe(t, req)
	err := t.layer.admit(&r)
	if err != nil {
		if err = t.admitProvisionally(&r, err); err != nil {
			reqbody.Close(req)
			t.reportRefusal(req, err)
			return nil, err
		}
	}
	var taught lesson
	defer func() {
		if taught.answer == nil { // after an error or a panic
			r.ticket.settle(&r, &taught)
		}
	}()
	if r.waited >= shortestWait {
		t.layer.config.Observer.Emit(req, transport.Event{Kind: transport.EventThrottled, Wait: r.waited})
	}
	resp, err := t.Send(req)
	if err != nil {
		return nil, err
	}
	taught.readFrom(&r, resp)
	news := r.ticket.settle(&r, &taught)
	if r.ticket.slot {
		respbody.AtEnd(r.ctx, resp, r.ticket.gate.releaseSlot)
	}
	if news.length > 0 {
		t.reportPause(&r, resp, taught.id, news)
	}
	if r.waited >= shortestWait {
		transport.Annotate(req, resp).Waited += r.waited
	}
	return resp, nil
}

func (t *roundTripper) reportPause(r *request, resp *http.Response, of identity.ID, news pause) {
	t.layer.config.Observer.Emit(r.http, transport.Event{
		Kind: transport.EventPaused, Status: resp.StatusCode, Wait: news.length, Reason: news.reason,
	})
	if !news.partial {
		t.layer.fleet.pause(r.http, r.ticket.gate, of, news.length)
	}
}

func (t *roundTripper) reportRefusal(req *http.Request, err error) {
	if refusal, ok := errors.AsType[*WaitError](err); ok {
		t.layer.config.Observer.Emit(req, transport.Event{
			Kind: transport.EventLimitRefused, Wait: refusal.Wait, Reason: refusal.reason(), Err: err,
		})
	}
}
