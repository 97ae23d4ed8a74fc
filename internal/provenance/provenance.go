// Package provenance tells a layer where a response from below came from, and whose it is.
package provenance

import (
	"net/http"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/transport"
)

// The Reasons that others have to tell apart.
const (
	ReasonOnlyIfCached = "only-if-cached" // of the 504 that a cache makes up for such a request
	ReasonStaleIfError = "stale-if-error" // of a stored response that stands in for a failure
)

// IsStore reports whether a cache below answered req without word from the origin.
func IsStore(req *http.Request, resp *http.Response) bool {
	report := reportOn(req, resp)
	return report.Cache == transport.CacheHit || report.Cache == transport.CacheStale || report.Reason == ReasonOnlyIfCached
}

// IsCallers reports whether resp was fetched with no credentials but those that caller shows.
// A stored response does not show them, but a name that was given below stands for some.
func IsCallers(resolver *identity.Resolver, caller identity.Caller, req *http.Request, resp *http.Response) bool {
	report := reportOn(req, resp)
	if report.Named && !caller.Named {
		resolver.Learn(req.URL.Host, identity.Hidden)
		return false
	}
	return resolver.Confirm(caller, req, resp, !report.Inconclusive)
}

// reportOn returns what a cache or a coalescer below has said of resp. Annotate tells
// that from a Report which came down with req, but may have to allocate.
func reportOn(req *http.Request, resp *http.Response) transport.Report {
	if report := transport.ReportOf(resp); report.Cache == "" && !report.Shared {
		return transport.Report{}
	}
	return *transport.Annotate(req, resp)
}
