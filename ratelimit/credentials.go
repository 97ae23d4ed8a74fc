package ratelimit

import (
	"crypto/rand"
	"net/http"
	"sync"
	"sync/atomic"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/redirect"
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
	accounts identity.Accounts
}

func newCredentials(next http.RoundTripper, configured string) *credentials {
	// Judged at first use, since people set up a Transport after wrapping it.
	base := sync.OnceValue(func() identity.Trust { return identity.TrustOf(next) })
	return &credentials{configured: configured, base: base, private: sync.OnceValue(rand.Text)}
}

// accountOf also reports whether a response has shown what the base adds.
func (c *credentials) accountOf(req *http.Request) (id identity.ID, proven bool) {
	proven = c.answered.Load()
	if !proven && c.base() == identity.Hidden { // a client certificate
		c.hidden.CompareAndSwap(nil, new(c.private()))
	}
	if hidden := c.hidden.Load(); hidden != nil && !c.named(req) {
		return c.accounts.Of(req, *hidden), proven
	}
	return c.accounts.Of(req, c.configured), proven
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

// confirm returns the account that resp, the answer to r, speaks about.
func (c *credentials) confirm(r *request, resp *http.Response) identity.ID {
	sent, certified := redirect.First(resp.Request, r.http.Response), identity.ShowsCertificate(resp)
	revealing := (certified || sent != r.http && sent.URL != nil) && c.hidden.Load() == nil
	if r.proven && !revealing || c.named(r.http) {
		return r.id
	}
	if certified {
		c.hidden.CompareAndSwap(nil, new(c.private()))
	} else if revealing {
		if seen := identity.Account(sent, ""); seen != identity.Account(r.http, "") {
			c.hidden.CompareAndSwap(nil, new(string(seen[:])))
		} else if r.proven {
			return r.id
		}
	}
	c.answered.Store(true)
	id, _ := c.accountOf(r.http)
	return id
}
