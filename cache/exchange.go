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
	t.callers.Fill(&x.caller, req, personal)
	x.key.Scope = Digest(x.caller.ID)
	if x.method != http.MethodGet && x.method != http.MethodHead {
		x.beginOtherMethod()
	} else if reqbody.Present(req) {
		x.bypass = causeRequestBody
	} else if x.bypass = x.whyBypass(); x.bypass == nil {
		x.unkeyed = !x.keyIfFindable()
	}
}

// keyIfFindable completes the key, unless the store can tell sooner that it has nothing under it.
func (x *exchange) keyIfFindable() bool {
	layer := x.layer
	screens := layer.screener != nil && !layer.finding.Load() && !layer.owed.any() // lookups pay what is owed
	if screens && layer.screener.Unused(layer.store) {
		return false
	}
	address := layer.addressOf(x.req.URL, x.req.Host)
	tag := address.tag()
	if screens && layer.screener.Lacks(layer.store, tag) {
		return false
	}
	x.key.Resource = address.resource(tag)
	return true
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
		case "Authorization", "Cookie":
			personal = given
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

func (x *exchange) policyFor(status int) rfc9111.Policy {
	policy := x.layer.policy
	if x.ttl > 0 && x.layer.ttls.appliesTo(status) {
		policy.TTL = x.ttl
	}
	return policy
}
