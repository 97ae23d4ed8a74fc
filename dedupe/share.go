package dedupe

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"tripkit.example/tripkit/internal/redirect"
	"tripkit.example/tripkit/internal/rfc9111"
	"tripkit.example/tripkit/transport"
)

// A finding is what an answer shows about the use of waiting for one like it.
type finding uint8

const (
	nothing finding = iota // a failure says nothing of the next answer
	shareable
	unshareable
)

// judge reports whether resp may go to others who asked the same.
func (t *coalescing) judge(ask request, resp *http.Response) bool {
	if !t.belongsTo(ask.caller, ask.Request, resp) {
		return false
	}
	found := t.appraise(ask.Request, resp)
	t.outlook.learn(ask.host, ask.key, found)
	return found == shareable
}

func (t *coalescing) appraise(req *http.Request, resp *http.Response) finding {
	report := transport.Annotate(req, resp) // a cache below may have read the header already
	switch reusable := report.Stored || report.Reason != rfc9111.ReasonNoStore && isReusable(resp); {
	case (reusable || t.config.ShareAll) && !report.Private && !isPersonal(resp) && !redirect.Followed(req, resp):
		return shareable
	case rfc9111.IsOutage(resp.StatusCode):
		return nothing
	}
	return unshareable
}

func isPersonal(resp *http.Response) bool {
	return len(resp.Header["Set-Cookie"]) > 0 || len(resp.Header["Set-Cookie2"]) > 0 || isStream(resp)
}

// isReusable reports whether a cache could give resp to a second caller, which
// RFC 9111 §4 makes the condition for collapsing requests.
func isReusable(resp *http.Response) bool {
	if rfc9111.SaysNoStore(resp.Header) { // spares reading the dates
		return false
	}
	described, lifetime := describeReuse(resp)
	variesOnAll := slices.ContainsFunc(resp.Header["Vary"], func(line string) bool { return strings.Contains(line, "*") })
	return !variesOnAll && (described.HasValidator() || lifetime > 0 || described.SMaxAge.Value > 0)
}

// freshFor returns how long resp may be reused without asking the origin.
func freshFor(resp *http.Response) time.Duration {
	described, lifetime := describeReuse(resp)
	if described.NoStore || lifetime <= 0 {
		return 0
	}
	return lifetime - rfc9111.InitialAge(resp.Header, described.Received, described.Received)
}

func describeReuse(resp *http.Response) (described rfc9111.Response, lifetime time.Duration) {
	var fields rfc9111.Fields
	for _, name := range [...]string{"Cache-Control", "Expires", "Etag", "Last-Modified", "Date"} {
		if name == "Date" && len(fields) == 0 {
			return described, 0 // as for most answers of an API
		}
		for _, value := range resp.Header[name] {
			fields = append(fields, rfc9111.Field{Name: name, Value: value})
		}
	}
	now := time.Now()
	if described = rfc9111.Describe(resp.StatusCode, fields, now, 0); !described.NoCache {
		lifetime = rfc9111.Policy{}.FreshFor(&described, now)
	}
	return described, lifetime
}
