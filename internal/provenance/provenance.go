// Package provenance tells a layer where a response from below came from, and whose it is.
package provenance

import (
	"net/http"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/transport"
)

// IsStore reports whether a cache below answered req without word from the origin.
// It asks Annotate too, which tells a Report from one that came down with req.
func IsStore(req *http.Request, resp *http.Response) bool {
	outcome := transport.ReportOf(resp).Cache
	return (outcome == transport.CacheHit || outcome == transport.CacheStale) && transport.Annotate(req, resp).Cache == outcome
}

// IsCallers reports whether resp was fetched with no credentials but those that caller
// shows. A stored response cannot prove that the base adds none.
func IsCallers(resolver *identity.Resolver, caller identity.Caller, req *http.Request, resp *http.Response) bool {
	return (caller.Trust != identity.Unproven || !IsStore(req, resp)) && resolver.Confirm(caller, req, resp)
}
