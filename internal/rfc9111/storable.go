package rfc9111

import (
	"net/http"

	"tripkit.example/tripkit/internal/link"
)

// ReasonNoStore is the reason against storing a response that forbids it.
const ReasonNoStore = "no-store"

// An Arrival is what decides about storing, beside the stored fields.
type Arrival struct {
	Authorized bool // the request had an Authorization field
	SetsCookie bool
	POST       bool // needs a stated lifetime (RFC 9110 §9.3.3)
}

// WhyNeverStore is the part of WhyNotStore that needs only Cache-Control, so
// that most of what is not stored is not copied either.
func (p Policy) WhyNeverStore(status int, header http.Header) string {
	var d Directives
	d.parseLines(header["Cache-Control"])
	return p.whyForbidden(status, &d)
}

func (p Policy) whyForbidden(status int, d *Directives) string {
	switch {
	case !storableStatus(status):
		return "status is not cacheable"
	case p.Shared && d.Private:
		return "private response in a shared cache"
	case p.TTL <= 0 && d.forbidsStoring(status):
		return ReasonNoStore
	}
	return ""
}

// WhyNotStore returns the reason against storing r, or "" (§3).
func (p Policy) WhyNotStore(r *Response, arrival Arrival) string {
	switch forbidden := p.whyForbidden(r.Status, &r.Directives); {
	case forbidden != "":
		return forbidden
	case link.IsEventStream(r.Fields.Get("Content-Type")):
		return "event stream"
	case arrival.SetsCookie && r.Status/100 == 3:
		return "redirect sets a cookie" // a replay without the cookie could loop
	case r.vary.all:
		return "Vary: *"
	case p.TTL > 0:
		return ""
	case p.Shared && arrival.Authorized && !r.Public && !r.MustRevalidate && !r.SMaxAge.Set: // §3.5
		return "authorized response in a shared cache"
	case !p.statedLifetime(r).Set && (arrival.POST || !r.allowsHeuristics()):
		return "no lifetime"
	case !r.HasValidator() && !p.reusableUnvalidated(r):
		return "no lifetime and no validator"
	}
	return ""
}

func (p Policy) reusableUnvalidated(r *Response) bool {
	return !r.NoCache && (p.lifetime(r) > 0 || r.StaleIfError.Set || r.StaleWhileRevalidate.Set)
}

// Withhold removes the fields that no-cache="…" and private="…" name
// (§5.2.2.4, §5.2.2.7). r must not have been shared yet.
func (p Policy) Withhold(r *Response) {
	names := r.noCacheFields
	if p.Shared {
		names += r.privateFields
	}
	for name := range members(names) {
		// The cache cannot do without these.
		if name = http.CanonicalHeaderKey(name); name != "Cache-Control" && name != "Vary" && !describesBytes(name) {
			r.Fields = r.Fields.without(name)
		}
	}
}

// forbidsStoring follows §5.2.2.3 and §5.2.2.5.
func (d *Directives) forbidsStoring(status int) bool {
	if d.MustUnderstand {
		return http.StatusText(status) == ""
	}
	return d.NoStore
}

// storableStatus leaves out answers to a range or a precondition, which say
// nothing to other requests, and those that RFC 6585 bars.
func storableStatus(status int) bool {
	switch status {
	case 206, 304, 412, 416, 428, 429, 431, 511:
		return false
	}
	return 200 <= status && status <= 599
}

// allowsHeuristics follows §4.2.2 and RFC 9110 §15.1.
func (r *Response) allowsHeuristics() bool {
	switch r.Status {
	case 200, 203, 204, 300, 301, 308, 404, 405, 410, 414, 501:
		return true
	}
	return r.Public
}

// IsOutage reports whether a status means that the origin cannot answer now.
func IsOutage(status int) bool {
	return status >= 500 && status != http.StatusNotImplemented ||
		status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
}

// Supersedes reports whether a status says what the resource now is. Other
// answers concern only their own request, and leave a stored response in place.
func Supersedes(status int) bool {
	return status == http.StatusNotFound || status == http.StatusGone || status < 400 && storableStatus(status)
}
