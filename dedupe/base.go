package dedupe

import (
	"cmp"
	"net/http"
	"slices"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/provenance"
	"tripkit.example/tripkit/transport"
)

// A base is what lies below one of our layers, and what is known of the
// credentials that it adds.
type base struct {
	link.Link
	resolver *identity.Resolver
}

func baseOf(next http.RoundTripper, configured string) base {
	below := link.To(next)
	return base{below, identity.NewResolver(below.Next(), configured)}
}

// belongsTo reports whether resp is the caller's. If not, its Report says how to mend that.
func (b base) belongsTo(caller identity.Caller, req *http.Request, resp *http.Response) bool {
	belongs := provenance.IsCallers(b.resolver, caller, req, resp)
	if !belongs {
		report := transport.Annotate(req, resp)
		report.Warning = cmp.Or(report.Warning, identity.HiddenReason)
	}
	return belongs
}

// wantsStream reports whether req asks for a connection rather than a page.
func wantsStream(req *http.Request) bool {
	return len(req.Header["Upgrade"]) > 0 || slices.ContainsFunc(req.Header["Accept"], link.IsEventStream)
}

// isStream reports whether resp is a connection rather than a page.
func isStream(resp *http.Response) bool {
	return resp.StatusCode == http.StatusSwitchingProtocols ||
		slices.ContainsFunc(resp.Header["Content-Type"], link.IsEventStream)
}

// isBodiless reports whether resp is whole as soon as its header is in.
func isBodiless(req *http.Request, resp *http.Response) bool {
	return resp.Body == http.NoBody || req.Method == http.MethodHead || resp.StatusCode == http.StatusNoContent
}
