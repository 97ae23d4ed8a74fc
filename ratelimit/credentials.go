package ratelimit

import (
	"crypto/rand"
	"net/http"
	"sync"
	"sync/atomic"

	"tripkit.example/tripkit/internal/identity"
)

// credentials finds the account of the requests that go to one base. If the base
// adds credentials, as an oauth2 client does, only a response can show that.
type credentials struct {
	configured string
	base       func() identity.Trust
	// private stands for credentials that are not known yet, or never will be.
	private func() string
	// hidden names what the base adds. The first name stays, since tokens rotate
	// and signatures change with every request.
	hidden   atomic.Pointer[string]
	answered atomic.Bool
}

func newCredentials(next http.RoundTripper, configured string) *credentials {
	// Judged at first use, since people set up a Transport after wrapping it.
	base := sync.OnceValue(func() identity.Trust { return identity.TrustOf(next) })
	return &credentials{configured: configured, base: base, private: sync.OnceValue(rand.Text)}
}

func (c *credentials) accountOf(req *http.Request) identity.ID {
	if hidden := c.hidden.Load(); hidden != nil && !c.named(req) {
		return identity.Account(req, *hidden)
	}
	if !c.answered.Load() && !c.named(req) && c.base() == identity.Hidden { // a client certificate
		c.hidden.CompareAndSwap(nil, new(c.private()))
		return c.accountOf(req)
	}
	return identity.Account(req, c.configured)
}

func (c *credentials) named(req *http.Request) bool {
	return c.configured != "" || identity.Name(req.Context()) != ""
}

// provisional returns an account of the client's own, if no response has shown yet
// whether its base adds credentials.
func (c *credentials) provisional(req *http.Request) (identity.ID, bool) {
	if c.answered.Load() || c.named(req) || c.base() != identity.Unproven {
		return identity.ID{}, false
	}
	return identity.Account(req, c.private()), true
}

// confirm returns the account that resp speaks about. assumed is the one under
// which req was sent.
func (c *credentials) confirm(req *http.Request, resp *http.Response, assumed identity.ID) identity.ID {
	sent := resp.Request
	if sent == req && c.answered.Load() && c.hidden.Load() == nil && assumed == (identity.ID{}) {
		return assumed
	}
	if c.named(req) {
		return assumed
	}
	if sent != req && sent.URL != nil && c.hidden.Load() == nil {
		if seen := identity.Account(sent, ""); seen != identity.Account(req, "") {
			c.hidden.CompareAndSwap(nil, new(string(seen[:])))
		}
	}
	c.answered.Store(true)
	return c.accountOf(req)
}
