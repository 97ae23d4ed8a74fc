package cache

import (
	"net/http"
	"strings"
	"time"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/reqbody"
	"tripkit.example/tripkit/internal/rfc9111"
	"tripkit.example/tripkit/transport"
)

// An exchange is one request on its way through the cache.
type exchange struct {
	*roundTripper
	req    *http.Request
	header http.Header // that of req, with canonical names
	orders http.Header // the same, or nil if no field in it tells a cache what to do
	method string
	mode   Mode
	asked  *rfc9111.Directives // never changed
	ttl    time.Duration
	caller identity.Caller
	key    Key
	// unkeyed is set if begin left key without its Resource, since nothing could be found under it.
	unkeyed bool

	writes     bool   // the request may change the resource
	bypass     *cause // why the store is not consulted, if it is not
	background bool   // nobody waits for the answer

	variants []*Entry // all that is stored under key
	stored   *Entry   // the newest of them that fits the request
	miss     *cause   // why that was not served
}

// begin decides what kind of request this is, and under which key.
func (x *exchange) begin(t *roundTripper, req *http.Request) {
	x.roundTripper, x.req, x.method, x.asked = t, req, link.Method(req), &askedNothing
	x.mode, x.ttl = t.layer.config.Mode, t.layer.ttls.overall
	if req.URL == nil {
		x.bypass = causeBypassMode // the base has the error for it
		return
	}
	personal := x.survey(req.Header)
	if x.orders != nil || len(t.layer.ttls.rules) > 0 || transport.HasOverrides(req.Context()) {
		x.takeOrders()
	}
	x.caller = t.callers.IdentifyBy(req, personal)
	x.key.Scope = Digest(x.caller.ID)
	if x.method != http.MethodGet && x.method != http.MethodHead {
		x.beginOtherMethod()
	} else if reqbody.Present(req) {
		x.bypass = causeRequestBody
	} else if x.bypass = x.whyBypass(); x.bypass == nil {
		if x.unkeyed = t.layer.storeIsUnused(); !x.unkeyed {
			x.key.Resource = t.layer.resource(req.URL, req.Host)
		}
	}
}

var askedNothing rfc9111.Directives

// takeOrders applies what the header, the context and the rules say about this one request.
func (x *exchange) takeOrders() {
	if x.orders != nil {
		x.asked = new(rfc9111.RequestDirectives(x.orders))
	}
	if mode, ok := modeOverride.From(x.req.Context()); ok {
		x.mode = mode
	}
	x.ttl = x.layer.ttls.of(x.req)
}

func (x *exchange) beginOtherMethod() {
	x.key.Resource = x.layer.resource(x.req.URL, x.req.Host)
	if !x.isReadingPOST() {
		x.writes, x.bypass = !link.IsSafe(x.method), causeMethod
	} else if x.bypass = x.whyBypass(); x.bypass == nil {
		x.addBodyToKey()
	}
}

// survey reads the names of a header once, which spares most requests a lookup for
// each field that they do not have. It returns given, or nil if no field in it can tell users apart.
func (x *exchange) survey(given http.Header) (personal http.Header) {
	x.header = given
	for name := range given {
		switch name {
		case "Accept", "Accept-Encoding", "Accept-Language", "User-Agent":
		case "Cache-Control", "Pragma", "Range", "Upgrade":
			x.orders = given
		default:
			personal = given
			if name != http.CanonicalHeaderKey(name) {
				x.header = link.CanonicalHeader(given)
				x.orders = x.header
				return personal
			} else if strings.HasPrefix(name, "If-") {
				x.orders = given
			}
		}
	}
	return personal
}

func (x *exchange) isReadingPOST() bool {
	if x.method != http.MethodPost {
		return false
	}
	_, chosen := postOverride.From(x.req.Context())
	return chosen || x.layer.config.CachePOST != nil && x.layer.config.CachePOST(x.req)
}

func (x *exchange) whyBypass() *cause {
	switch {
	case x.mode == Bypass:
		return causeBypassMode
	case x.caller.Trust == identity.Hidden:
		return causeHidden
	case x.orders == nil:
	case len(x.orders["Upgrade"]) > 0:
		return causeUpgrade
	case rfc9111.NeedsOrigin(x.orders):
		return causePrecondition
	case x.asked.NoStore && x.mode != Offline && !x.asked.OnlyIfCached:
		return causeNoStore
	}
	return nil
}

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
	if len(x.variants) > 0 {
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

func (x *exchange) policyFor(status int) rfc9111.Policy {
	policy := x.layer.policy
	if x.ttl > 0 && x.layer.ttls.appliesTo(status) {
		policy.TTL = x.ttl
	}
	return policy
}
