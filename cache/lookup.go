package cache

import (
	"net/http"
	"time"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/rfc9111"
)

// answerFromStore returns nil if the origin has to be asked.
func (x *exchange) answerFromStore() *http.Response {
	if x.miss = causeAbsent; x.bypass != nil || x.unkeyed {
		return nil
	}
	if x.lookup(); x.stored == nil {
		return nil
	}
	now := time.Now()
	policy := x.policyFor(x.stored.Status())
	use := policy.Judge(&x.stored.response, x.asked, now)
	switch {
	case x.mode == Offline && use == rfc9111.Fresh:
	case x.mode == Offline && (!policy.Shared || !x.stored.response.Private):
		return x.answerStored(stale, "offline", now)
	case x.mode == Refresh:
		x.miss = causeRefreshMode
		return nil
	case x.caller.Trust != identity.Trusted:
		x.miss = causeUnproven
		return nil
	}
	switch {
	case use == rfc9111.Fresh:
		return x.answerStored(hit, "", now)
	case use == rfc9111.Stale:
		return x.answerStored(stale, "max-stale", now)
	case use == rfc9111.StaleAndRefresh && x.mayRefresh():
		return x.answerAndRefresh(now)
	case x.asked.NoCache || x.asked.MaxAge.Set || x.asked.MinFresh.Set:
		x.miss = causeAsked
	default:
		x.miss = causeStale
	}
	return nil
}

// lookup sets variants, stored and miss.
func (x *exchange) lookup() {
	ctx, layer := x.req.Context(), x.layer
	var err error
	if layer.owed.any() {
		err = layer.owed.settle(ctx, layer.store, x.key.Resource)
	}
	if err == nil {
		x.variants, err = layer.store.Lookup(ctx, x.key)
	}
	found := len(x.variants) > 0
	if layer.finding.Load() != found { // a store each time would have the cores fight over it
		layer.finding.Store(found)
	}
	if found {
		x.miss = causeOtherVariant
		x.choose()
	}
	if err != nil && x.storeFailed("lookup", err) {
		x.miss = causeStoreFailed
	}
}

// choose sets stored to the newest of the variants that fit.
func (x *exchange) choose() {
	matcher := rfc9111.Matcher{Header: x.header}
	for _, e := range x.variants {
		if (x.stored == nil || e.Received().After(x.stored.Received())) && x.fits(&matcher, e) && !x.layer.owed.doubts(e) {
			x.stored = e
		}
	}
}

// fits reports whether e can answer the request, if it is fresh (RFC 9111 §4).
func (x *exchange) fits(matcher *rfc9111.Matcher, e *Entry) bool {
	// An origin that compresses whatever is asked for counts its ranges in the compressed bytes.
	if e.uncompressed && len(x.orders["Range"]) > 0 && !e.response.VariesOn("Accept-Encoding") {
		return false
	}
	return (e.Method == x.method || e.Method == http.MethodGet && x.method == http.MethodHead) &&
		matcher.Matches(&e.response, &e.selector, x.policyFor(e.Status()).TTL > 0)
}
