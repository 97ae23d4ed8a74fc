package cache

import (
	"cmp"
	"maps"
	"net/http"
	"time"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/provenance"
	"tripkit.example/tripkit/internal/redirect"
	"tripkit.example/tripkit/internal/rfc9111"
	"tripkit.example/tripkit/transport"
)

// A reply is what came back from the origin.
type reply struct {
	*http.Response
	err            error
	asked          http.Header
	sent, received time.Time
	own            bool // it is known to belong to the caller's identity
}

// noteArrival leaves the waits of lower layers out of the round trip, which counts as age.
func (r *reply) noteArrival() {
	r.received = time.Now()
	r.sent = r.sent.Add(min(transport.ReportOf(r.Response).Waited, r.received.Sub(r.sent)))
}

// isNew reports whether there is no entry to validate, fall back on or replace.
func (x *exchange) isNew() bool { return len(x.variants) == 0 && x.layer.inheritor == nil }

// fetchNew is askOrigin for a new request. It is all that uncacheable traffic meets.
func (x *exchange) fetchNew() (*http.Response, error) {
	watch, sent := x.layer.writes.watch(), time.Now()
	target, host := *x.req.URL, x.req.Host // some bases change them in place
	resp, err := x.Send(x.req)
	if err != nil {
		return nil, err
	}
	own := provenance.IsCallers(x.callers, x.caller, x.req, resp)
	unstored := x.policyFor(resp.StatusCode).WhyNeverStore(resp.StatusCode, resp.Header)
	if unstored == "" || !own || resp.StatusCode == http.StatusNotModified {
		if x.unkeyed {
			x.key.Resource = x.layer.resource(&target, host)
		}
		r := reply{Response: resp, asked: x.header, sent: sent, own: own}
		r.noteArrival()
		unstored = x.learnFrom(&r, watch)
	}
	x.reportForwarded(resp, miss, x.miss, unstored).Stored = unstored == ""
	return resp, nil
}

// askOrigin handles a request that the store could not answer alone.
func (x *exchange) askOrigin() (*http.Response, error) {
	watch := x.layer.writes.watch()
	candidate := x.toValidate()
	r := x.send(candidate)
	if candidate != nil && r.err == nil && r.StatusCode == http.StatusNotModified {
		if resp := x.answerConfirmed(candidate, &r, watch); resp != nil {
			return resp, nil
		}
		r = x.send(nil)
	}
	if resp := x.answerDespiteFailure(&r); resp != nil {
		return resp, nil
	}
	if r.err != nil {
		return nil, r.err
	}
	unstored := x.learnFrom(&r, watch)
	x.reportForwarded(r.Response, miss, x.miss, unstored).Stored = unstored == ""
	return r.Response, nil
}

// toValidate returns the entry to ask the origin about, if any. The caller's own
// conditionals stay as they are, since the caller expects the answer to those.
func (x *exchange) toValidate() *Entry {
	switch {
	case x.mode == Refresh || x.method == http.MethodPost || rfc9111.IsConditional(x.orders):
		return nil
	case x.stored == nil:
		return x.inherited()
	case x.stored.response.HasValidator():
		return x.stored
	}
	return nil
}

func (x *exchange) send(validating *Entry) reply {
	req, asked := x.req, x.header
	if validating != nil {
		req = req.WithContext(req.Context())
		req.Header = make(http.Header, len(x.req.Header)+2)
		maps.Copy(req.Header, x.req.Header)
		validating.response.AddValidators(req.Header)
		asked = link.CanonicalHeader(req.Header)
	}
	r := reply{asked: asked, sent: time.Now()}
	r.Response, r.err = x.Send(req)
	r.noteArrival()
	if r.err == nil {
		r.own = provenance.IsCallers(x.callers, x.caller, req, r.Response)
		if validating != nil {
			r.Request = withoutValidators(r.Request)
		}
	} else {
		r.own = x.caller.Trust == identity.Trusted
	}
	return r
}

// withoutValidators keeps ours from a caller who makes the next request from resp.Request,
// and would get a 304 for it.
func withoutValidators(sent *http.Request) *http.Request {
	shown := sent.WithContext(sent.Context())
	shown.Header = maps.Clone(sent.Header)
	delete(shown.Header, "If-None-Match")
	delete(shown.Header, "If-Modified-Since")
	return shown
}

// answerConfirmed serves the stored body after a 304. It returns nil if the 304
// is of no use, and the body must be fetched after all.
func (x *exchange) answerConfirmed(e *Entry, r *reply, watch watch) *http.Response {
	_ = r.Body.Close() // a 304 has none
	if !r.own || redirect.Followed(x.req, r.Response) || !e.response.ConfirmedBy(r.asked, r.Header) {
		return nil
	}
	renewed := x.renewed(e, r)
	a := x.answer(renewed, r.received, x.miss, http.StatusNotModified)
	if a == nil {
		return nil
	}
	a.passOn(r.Response)
	if len(r.Header["Age"]) == 0 {
		delete(a.Header, "Age") // it would claim that the origin was not asked (RFC 9111 §5.1)
	}
	var kept bool
	if e == x.stored {
		kept = x.update(renewed, r)
	} else {
		kept = x.adopt(renewed, r, watch)
	}
	x.reportAnswer(a, revalidated, x.miss.reason).Stored = kept
	return &a.Response
}

// answerDespiteFailure serves the stored entry in place of an outage, if that is
// allowed (RFC 5861 §4).
func (x *exchange) answerDespiteFailure(r *reply) *http.Response {
	failed := r.err != nil || rfc9111.IsOutage(r.StatusCode)
	if !failed || x.stored == nil || !r.own || x.mode == Refresh || x.background || x.req.Context().Err() != nil ||
		!x.policyFor(x.stored.Status()).ServesOnError(&x.stored.response, x.asked, r.received) {
		return nil
	}
	failure := cmp.Or(r.Response, &http.Response{Body: http.NoBody})
	a := x.answer(x.stored, r.received, x.miss, failure.StatusCode)
	if a == nil {
		return nil
	}
	_ = failure.Body.Close()
	a.passOn(failure)
	return x.deliver(a, stale, provenance.ReasonStaleIfError)
}

// passOn adds what belongs to the caller whose request went out.
func (a *answer) passOn(sent *http.Response) {
	a.Request, a.TLS = sent.Request, sent.TLS
	if cookies := sent.Header["Set-Cookie"]; len(cookies) > 0 {
		a.Header["Set-Cookie"] = cookies
	}
}
