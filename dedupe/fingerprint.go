package dedupe

import (
	"crypto/sha256"
	"fmt"
	"net/http"

	"tripkit.example/tripkit/internal/canonical"
	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/reqbody"
)

// fingerprintVersion must rise with any change to what is hashed, and the version of
// the seen file with it, since such a change orphans every stored mark.
const fingerprintVersion = 1

// fingerprint also returns the request to use in place of req, even after an error.
// The hash is a cryptographic one because strangers choose the URLs that a crawler
// meets, and a collision would hide a page.
func (g *Guard) fingerprint(req *http.Request) (Fingerprint, *http.Request, error) {
	var space [512]byte
	text := append(space[:0], fingerprintVersion)
	text = appendLine(text, link.Method(req))
	text = appendLine(text, virtualHost(req))
	if account := g.accountOf(req); account != (identity.ID{}) {
		text = append(append(text, 'a'), account[:]...)
	}
	if reqbody.Present(req) {
		sum, rewound, err := reqbody.Hash(req)
		if req = rewound; err != nil {
			return Fingerprint{}, req, fmt.Errorf("dedupe: %w", err)
		}
		text = append(append(text, 'b'), sum[:]...)
	}
	sum := sha256.Sum256(g.rules.Append(append(text, 'u'), req.URL))
	return Fingerprint(sum[:]), req, nil
}

func appendLine(dst []byte, line string) []byte { return append(append(dst, line...), '\n') }

// virtualHost returns the Host of req if it is not that of its URL.
func virtualHost(req *http.Request) string {
	if req.Host == "" || req.Host == req.URL.Host {
		return ""
	}
	host := canonical.Host(req.URL.Scheme, req.Host)
	if host == canonical.Host(req.URL.Scheme, req.URL.Host) {
		return ""
	}
	return host
}

// accountOf gives the same account before and after an http.Client has copied the
// userinfo of a URL into Authorization.
func (g *Guard) accountOf(req *http.Request) identity.ID {
	if user := req.URL.User; user != nil && req.Header.Get("Authorization") == "" {
		req = req.Clone(req.Context())
		if req.Header == nil {
			req.Header = http.Header{}
		}
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	return identity.Account(req, g.config.Identity)
}
