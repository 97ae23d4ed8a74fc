// Package provenance tells a layer where a response from below came from, and whose it is.
package provenance

import (
	"net/http"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/transport"
)

// IsStore reports whether a cache below answered req without word from the origin.
func IsStore(req *http.Request, resp *http.Response) bool {
	return reports(req, resp, func(r transport.Report) bool { return r.Cache == transport.CacheHit || r.Cache == transport.CacheStale })
}

// IsCallers reports whether resp was fetched with no credentials but those that caller shows.
// A stored response does not show them, but a name that was given below stands for some.
func IsCallers(resolver *identity.Resolver, caller identity.Caller, req *http.Request, resp *http.Response) bool {
	if !caller.Certain && reports(req, resp, func(r transport.Report) bool { return r.Named }) {
		resolver.Learn(req.URL.Host, identity.Hidden)
		return false
	}
	return resolver.Confirm(caller, req, resp)
}

// reports asks Annotate too, which tells a Report from one that came down with req.
func reports(req *http.Request, resp *http.Response, fact func(transport.Report) bool) bool {
	return fact(transport.ReportOf(resp)) && fact(*transport.Annotate(req, resp))
}
