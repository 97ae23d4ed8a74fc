package dedupe

import (
	"cmp"
	"hash/maphash"
	"net/http"
	"path"
	"slices"

	"tripkit.example/tripkit/internal/canonical"
	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/reqbody"
	"tripkit.example/tripkit/internal/rfc9111"
	"tripkit.example/tripkit/transport"
)

// A request is one that may join another.
type request struct {
	*http.Request
	via    *coalescing
	caller identity.Caller
	host   uint64 // a hash, for the outlook
	key    uint64 // the same for requests that match, and seldom for others
	writes uint32 // to its URL, and removals from the cache below, when it began
}

func mayJoin(req *http.Request) bool {
	if method := link.Method(req); method != http.MethodGet && method != http.MethodHead {
		return false
	}
	if reqbody.Present(req) || wantsStream(req) || req.Context().Err() != nil {
		return false
	}
	// A shared fetch watches contexts only. Client.Timeout sets Cancel too, but with a deadline.
	if req.Cancel != nil { //nolint:staticcheck // deprecated, but still obeyed
		if _, bounded := req.Context().Deadline(); !bounded {
			return false
		}
	}
	asked := rfc9111.RequestDirectives(req.Header)
	return !asked.NoCache && !asked.NoStore
}

func (t *coalescing) describe(req *http.Request, host uint64) request {
	caller := t.resolver.Identify(req)
	resource := t.resourceOf(req)
	type line struct{ name, value string }
	key := resource + maphash.Comparable(t.seed, caller.ID) + maphash.Comparable(t.seed, line{link.Method(req), req.URL.RawQuery})
	for name, values := range req.Header {
		if len(values) > 0 && !isTracing(name) {
			key += maphash.Comparable(t.seed, line{name, values[0]}) // a sum, as the order is random
		}
	}
	writes := t.flights.writesTo(resource).Load()
	if t.cache != nil {
		writes += t.cache.Removals(req)
	}
	return request{req, t, caller, host, key, writes}
}

// resourceOf hashes the host and the path. The query is left out, as a write often
// changes what its path gives for any query.
func (c *Coalescer) resourceOf(req *http.Request) uint64 {
	return maphash.String(c.seed, canonical.Host(req.URL.Scheme, req.URL.Host)) + maphash.String(c.seed, path.Clean(cmp.Or(req.URL.Path, "/")))
}

// matches reports whether the answer to r would do for other.
func (r request) matches(other request) bool {
	// One base's response shows nothing of the credentials that another adds. And a base
	// that is not plain may be the very one that sent other.
	sameBase := r.via == other.via || r.via.resolver.HasPlainBase() && other.caller.Trust == identity.Trusted
	return r.writes == other.writes && r.caller.ID == other.caller.ID && sameBase &&
		link.Method(r.Request) == link.Method(other.Request) && sameTarget(r.Request, other.Request) &&
		includes(r.Header, other.Header) && includes(other.Header, r.Header) &&
		transport.SameOverrides(r.Context(), other.Context())
}

func sameTarget(a, b *http.Request) bool {
	x, y := *a.URL, *b.URL
	x.User, y.User = nil, nil
	return x == y && a.URL.User.String() == b.URL.User.String() && virtualHost(a) == virtualHost(b)
}

func includes(whole, part http.Header) bool {
	for name, values := range part {
		if found, present := whole[name]; !isTracing(name) && (!present || !slices.Equal(found, values)) {
			return false
		}
	}
	return true
}

// isTracing names the headers that differ for each request and change no answer.
// Baggage is not among them, as it may carry a user or a route.
func isTracing(name string) bool {
	switch name {
	case "Traceparent", "Tracestate", "B3", "X-B3-Traceid", "X-B3-Spanid", "X-B3-Parentspanid", "X-B3-Sampled",
		"X-B3-Flags", "Uber-Trace-Id", "Sentry-Trace", "X-Amzn-Trace-Id", "X-Cloud-Trace-Context",
		"X-Datadog-Trace-Id", "X-Datadog-Parent-Id", "X-Datadog-Sampling-Priority", "X-Datadog-Tags",
		"Request-Id", "X-Request-Id", "Correlation-Id", "X-Correlation-Id", "X-Trace-Id",
		"Client-Request-Id", "X-Client-Request-Id", "X-Ms-Client-Request-Id":
		return true
	}
	return false
}
