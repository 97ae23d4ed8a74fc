package cache

import (
	"context"
	"net/http"
	"slices"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/redirect"
	"tripkit.example/tripkit/internal/rfc9111"
	"tripkit.example/tripkit/internal/secret"
)

// maxVariants bounds the entries under one Key, so that a response that varies
// on a request id cannot make lookups ever slower.
const maxVariants = 256

// learnFrom brings the store up to date with a reply that goes to the caller.
// It returns why the reply is not stored, or "" if it will be.
func (x *exchange) learnFrom(r *reply, watch watch) string {
	switch {
	case !r.own:
		return identity.HiddenReason
	case redirect.Followed(x.req, r.Response):
		x.layer.remove(x.req, x.superseded())
		return "the base followed a redirect" // to another URL, and the way there may change
	case r.StatusCode == http.StatusNotModified:
		if x.stored != nil && x.method != http.MethodPost && x.stored.response.ConfirmedBy(r.asked, r.Header) {
			x.update(x.renewed(x.stored, r), r)
		}
		return "answer to the caller's own conditional"
	case r.StatusCode == http.StatusPartialContent && x.stored != nil && x.stored.response.IsOtherVersion(r.Header):
		x.layer.remove(x.req, x.superseded()) // or a later range might come from it
		return "part of another version"
	case x.stored != nil && !rfc9111.Supersedes(r.StatusCode) && rfc9111.Supersedes(x.stored.Status()):
		return "the stored response is kept"
	case x.renewsByHead(r):
		x.update(x.renewed(x.stored, r), r)
		return "renewed the stored response"
	}
	return x.keep(r, watch, x.policyFor(r.StatusCode))
}

// renewsByHead follows RFC 9111 §4.3.5.
func (x *exchange) renewsByHead(r *reply) bool {
	if x.method != http.MethodHead || r.StatusCode != http.StatusOK || x.stored == nil || x.stored.Method != http.MethodGet {
		return false
	}
	// With nothing to compare, a HEAD would keep an outdated body fresh for ever.
	checkable := x.stored.response.HasValidator() || x.ttl <= 0
	return checkable && x.stored.response.MatchesHead(r.Header, x.stored.Size)
}

// keep begins to store r in place of the entries that it supersedes.
func (x *exchange) keep(r *reply, watch watch, policy rfc9111.Policy) (unstored string) {
	response := describe(r.Response, r.sent, r.received)
	if unstored = x.whyNotKeep(r, &response, policy); unstored != "" {
		if rfc9111.Supersedes(r.StatusCode) {
			x.layer.remove(x.req, x.superseded())
		}
		return unstored
	}
	policy.Withhold(&response)
	e := newEntry(r.Response, response)
	e.Key, e.URL = x.key, shownURL(x.req.URL)
	if !x.writes {
		e.Method = x.method
	}
	e.selector = rfc9111.SelectorOf(&e.response, x.header)
	e.Variant = variantOf(e.Method, &e.selector)
	return x.capture(r.Response, e, watch)
}

// whyNotKeep adds our own reasons to those of RFC 9111.
func (x *exchange) whyNotKeep(r *reply, response *rfc9111.Response, policy rfc9111.Policy) string {
	switch reason := policy.WhyNotStore(response, x.arrival(r)); {
	case reason != "":
		return reason
	case x.redirectsWithSecret(r):
		return "redirect repeats a secret"
	case x.isLeftCompressed(r):
		return "compressed answer to a range"
	}
	return ""
}

func (x *exchange) redirectsWithSecret(r *reply) bool {
	return r.StatusCode/100 == 3 && secret.Repeats(r.Header.Get("Location"), x.req.URL.RawQuery)
}

// isLeftCompressed reports whether net/http would have decompressed r but for the Range field.
// The same request without that field could not read it.
func (x *exchange) isLeftCompressed(r *reply) bool {
	return len(x.orders["Range"]) > 0 && len(x.header["Accept-Encoding"]) == 0 && len(r.Header["Content-Encoding"]) > 0
}

func (x *exchange) arrival(r *reply) rfc9111.Arrival {
	return rfc9111.Arrival{
		Authorized: len(r.asked["Authorization"]) > 0 || len(r.Request.Header["Authorization"]) > 0,
		SetsCookie: len(r.Header["Set-Cookie"]) > 0,
		POST:       x.method == http.MethodPost,
	}
}

// superseded returns the entries that a newer answer to this request makes obsolete.
func (x *exchange) superseded() (obsolete []*Entry) {
	matcher := rfc9111.Matcher{Header: x.header}
	for _, e := range x.variants {
		if x.fits(&matcher, e) || x.method == http.MethodGet && e.Method == http.MethodHead {
			obsolete = append(obsolete, e)
		}
	}
	return obsolete
}

// displaced returns the entries to remove once one more is stored.
func (x *exchange) displaced() []*Entry {
	obsolete := x.superseded()
	// Fetches that overlap displace the same entries, so the excess can be more than one.
	if excess := len(x.variants) - len(obsolete) + 1 - maxVariants; excess > 0 {
		oldestFirst := slices.SortedFunc(slices.Values(x.variants), func(a, b *Entry) int { return a.Received().Compare(b.Received()) })
		return append(obsolete, oldestFirst[:excess]...)
	}
	return obsolete
}

// renewed returns a copy of e with the fields and times of a 304 or a HEAD (RFC 9111 §3.2).
func (x *exchange) renewed(e *Entry, r *reply) *Entry {
	renewed := *e
	fields := e.response.Fields.Updated(rfc9111.StoredFields(r.Header, r.received))
	renewed.response = rfc9111.Describe(e.Status(), fields, r.received, rfc9111.InitialAge(r.Header, r.sent, r.received))
	renewed.selector = rfc9111.SelectorOf(&renewed.response, x.header)
	return &renewed
}

// update stores a renewed entry, or removes it if its new fields forbid storing.
func (x *exchange) update(renewed *Entry, r *reply) (kept bool) {
	policy := x.policyFor(renewed.Status())
	if policy.WhyNotStore(&renewed.response, x.arrival(r)) != "" {
		x.layer.remove(x.req, []*Entry{renewed})
		return false
	}
	policy.Withhold(&renewed.response)
	err := x.layer.store.Update(context.WithoutCancel(x.req.Context()), renewed)
	x.storeFailed("update", err)
	return err == nil
}

func (l *Layer) remove(req *http.Request, entries []*Entry) {
	for _, e := range entries {
		l.storeFailed(req, "delete", l.store.Delete(context.WithoutCancel(req.Context()), e))
	}
}
