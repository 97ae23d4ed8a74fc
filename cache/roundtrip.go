package cache

import (
	"net/http"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/provenance"
	"tripkit.example/tripkit/internal/reqbody"
)

type roundTripper struct {
	link.Link
	layer   *Layer
	callers *identity.Resolver
}

func (t *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := req.Context().Err(); err != nil {
		reqbody.Close(req)
		return nil, err
	}
	var x exchange
	x.begin(t, req)
	if resp := x.answerFromStore(); resp != nil {
		reqbody.Close(x.req)
		return resp, nil
	}
	switch {
	case x.mode == Offline:
		reqbody.Close(x.req)
		return nil, ErrOffline
	case x.asked.OnlyIfCached:
		reqbody.Close(x.req)
		return x.gatewayTimeout(), nil
	case x.writes:
		return x.write()
	case x.bypass != nil:
		return x.passThrough()
	case x.isNew():
		return x.fetchNew()
	}
	return x.askOrigin()
}

// AnswerNow implements link.Shortcut.
func (t *roundTripper) AnswerNow(req *http.Request) (resp *http.Response, rest http.RoundTripper) {
	var x exchange
	x.begin(t, req)
	if resp = x.answerFromStore(); resp != nil || x.bypass != nil || x.mode == Offline || x.asked.OnlyIfCached {
		return resp, t
	}
	return nil, &missed{x}
}

// Removals implements link.Cache.
func (t *roundTripper) Removals(req *http.Request) uint32 {
	return t.layer.removals.ofAll.Load() + t.layer.removals.of(req.URL).Load()
}

// missed is an exchange that the store could not answer, and that has yet to ask the origin.
type missed struct{ exchange }

func (m *missed) RoundTrip(req *http.Request) (*http.Response, error) {
	m.req = req
	m.survey(req.Header) // the first request's header may be back with its caller
	if m.isNew() {
		return m.fetchNew()
	}
	return m.askOrigin()
}

func (x *exchange) passThrough() (*http.Response, error) {
	resp, err := x.Send(x.req)
	if err == nil {
		x.reportForwarded(resp, bypassed, x.bypass, "")
	}
	return resp, err
}

// gatewayTimeout is the answer that RFC 9111 §5.2.1.7 sets for only-if-cached.
func (x *exchange) gatewayTimeout() *http.Response {
	resp := &http.Response{
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{cacheStatus: {cacheName + "; detail=only-if-cached"}},
		Body:   http.NoBody,
	}
	setStatus(resp, http.StatusGatewayTimeout)
	x.report(resp, miss, provenance.ReasonOnlyIfCached, 0).Inconclusive = true
	return resp
}
