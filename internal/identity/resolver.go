package identity

import (
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"tripkit.example/tripkit/internal/redirect"
	"tripkit.example/tripkit/internal/secret"
)

// HiddenReason tells a user why a response was kept to its caller, and the cure.
const HiddenReason = "credentials may be added below this layer: name them with Config.Identity or transport.WithIdentity"

// maxHosts bounds what a Resolver remembers. A forgotten host only has to show
// once more that the base adds nothing for it.
const maxHosts = 1 << 17

// A Resolver identifies the requests that a layer sends to one base, and knows
// whether that base adds credentials which the layer cannot see.
type Resolver struct {
	configured string
	next       http.RoundTripper
	judged     atomic.Uint32 // a baseKind
	memo       memo

	mu    sync.RWMutex
	hosts map[string]Trust
}

// Trust says how far the visible identity of a request can be relied on.
type Trust uint8

const (
	// Unproven means that no response has shown yet whether the base adds credentials.
	Unproven Trust = iota
	// Trusted means that the identity is named, or the base adds nothing.
	Trusted
	// Hidden means that the base adds credentials that nobody has named.
	Hidden
)

// A Caller is the identity of one request, taken before it is sent.
type Caller struct {
	ID    ID
	Trust Trust
	Named bool
	// certain is set when no response can change Trust.
	certain bool
	query   string
}

// NewResolver returns a Resolver for requests sent to next. configured is the
// user's name for the credentials that next adds, or "".
func NewResolver(next http.RoundTripper, configured string) *Resolver {
	return &Resolver{configured: configured, next: next}
}

// kind is judged at first use, since people set up a Transport after wrapping it.
func (r *Resolver) kind() baseKind {
	if r.judged.Load() == 0 {
		r.judge()
	}
	return baseKind(r.judged.Load())
}

func (r *Resolver) judge() { r.judged.CompareAndSwap(0, uint32(kindOf(r.next))) }

// HasPlainBase reports whether the requests meet nothing but our layers and an http.Transport.
func (r *Resolver) HasPlainBase() bool { return r.kind() == plainBase || r.kind() == diallingBase }

// Identify returns who req acts for.
func (r *Resolver) Identify(req *http.Request) (caller Caller) {
	r.Fill(&caller, req, req.Header)
	return caller
}

// Fill is Identify into a zero Caller. header is that of req, or nil if all its fields are public.
func (r *Resolver) Fill(caller *Caller, req *http.Request, header http.Header) {
	name := Name(req.Context())
	if caller.Named = name != "" || r.configured != ""; caller.Named || header != nil || req.URL.User != nil {
		caller.ID = r.memo.hash(header, req.URL.User, r.configured, name, secret.Session)
	}
	switch {
	case caller.Named || r.kind() == plainBase || r.kind() == diallingBase && req.URL.Scheme == "http":
		caller.Trust, caller.certain = Trusted, true
	case r.kind() == certifiedBase:
		caller.Trust, caller.certain = Hidden, true
	default:
		r.mu.RLock()
		caller.Trust, caller.query = r.hosts[req.URL.Host], req.URL.RawQuery
		r.mu.RUnlock()
	}
}

// Confirm reports whether resp, the answer to req, belongs to caller.ID. A host for which
// the base once added credentials stays Hidden, since the base may add them to some requests
// only. Unless resp is conclusive, the base may add credentials that it had no chance to show.
func (r *Resolver) Confirm(caller Caller, req *http.Request, resp *http.Response, conclusive bool) bool {
	if caller.certain || caller.Trust == Hidden {
		return caller.Trust == Trusted
	}
	shown := Trusted
	switch {
	case ShowsCertificate(resp) || caller.gainedCredentials(req, resp.Request):
		shown = Hidden
	case !conclusive:
		return true
	case resp.TLS != nil && resp.TLS.DidResume: // which does not show the session's certificate
		return caller.Trust == Trusted
	}
	if shown != caller.Trust {
		r.Learn(req.URL.Host, shown)
	}
	return shown == Trusted
}

// Learn notes what a response has shown of the base.
func (r *Resolver) Learn(host string, shown Trust) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.hosts == nil || len(r.hosts) >= maxHosts {
		r.hosts = map[string]Trust{}
	}
	r.hosts[host] = max(shown, r.hosts[host])
}

// ShowsCertificate reports whether the connection of resp began with a client certificate.
func ShowsCertificate(resp *http.Response) bool {
	return resp.TLS != nil && len(resp.TLS.LocalCertificate) > 0
}

// gainedCredentials looks at each hop that the base made for req, from the last one back.
func (c Caller) gainedCredentials(req, sent *http.Request) bool {
	if sent == nil || sent.URL == nil {
		return false
	}
	before := redirect.Before(sent, req.Response)
	if before == nil {
		return c.differsFrom(sent)
	}
	// After a redirect the URL is the server's, and a client may have dropped credentials.
	return addsTo(req.Header, sent.Header) || c.gainedCredentials(req, before)
}

func (c Caller) differsFrom(sent *http.Request) bool {
	if hash(sent.Header, sent.URL.User, "", "", secret.Session) != c.ID {
		return true
	}
	return sent.URL.RawQuery != c.query &&
		!maps.Equal(maps.Collect(secret.Params(sent.URL.RawQuery)), maps.Collect(secret.Params(c.query)))
}

func addsTo(given, sent http.Header) bool {
	for name, values := range sent {
		if secret.ClassifyField(name) != secret.Public && !slices.Equal(values, given[name]) {
			return true
		}
	}
	return false
}
