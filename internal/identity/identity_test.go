package identity

import (
	"crypto/tls"
	"encoding/hex"
	"net/http"
	"testing"
)

func request(url string, fields ...string) *http.Request {
	req, _ := http.NewRequest(http.MethodGet, url, nil)
	for i := 0; i < len(fields); i += 2 {
		req.Header.Add(fields[i], fields[i+1])
	}
	return req
}

func TestEveryCredentialMakesItsOwnIdentity(t *testing.T) {
	resolver := NewResolver(&http.Transport{}, "")
	seen := map[ID]int{}
	for i, req := range []*http.Request{
		request("http://h/"),
		request("http://ann:1@h/"),
		request("http://ann:2@h/"),
		request("http://h/", "Authorization", "a"),
		request("http://h/", "Authorization", "a", "Authorization", "b"),
		request("http://h/", "Authorization", "a", "Stripe-Account", "1"),
		request("http://h/", "Cookie", "a"),
		request("http://h/", "X-Api-Key", "a"),
		request("http://h/").WithContext(WithName(t.Context(), "a")),
	} {
		id := resolver.Identify(req).ID
		if other, taken := seen[id]; taken {
			t.Errorf("requests %d and %d share an identity", other, i)
		}
		seen[id] = i
	}
	if id := resolver.Identify(request("http://h/", "Idempotency-Key", "1", "Accept", "a")).ID; id != (ID{}) {
		t.Error("a request without credentials is not anonymous")
	}
}

func TestANameReplacesCredentialsAndAConfiguredOneAddsToThem(t *testing.T) {
	id := func(configured, name, token string) ID {
		req := request("http://h/", "Authorization", token).WithContext(WithName(t.Context(), name))
		return NewResolver(nil, configured).Identify(req).ID
	}
	if id("", "ann", "1") != id("", "ann", "2") {
		t.Error("a rotated token changed a named identity")
	}
	if id("app", "", "1") == id("app", "", "2") || id("a", "", "1") == id("b", "", "1") || id("", "", "1") == id("", "", "2") {
		t.Error("two identities merged")
	}
}

func TestAccountsIgnoreSessionsAndNeverChange(t *testing.T) {
	id := Account(request("http://h/", "Authorization", "a", "Cookie", "s=1", "X-Csrf-Token", "2"), "")
	if id != Account(request("http://h/", "Authorization", "a"), "") {
		t.Error("a session changed the account")
	}
	if got, want := hex.EncodeToString(id[:]), "54bc8cde810acc3874fc8b3062d3bbf5"; got != want {
		t.Errorf("stored identities would be orphaned: got %s, want %s", got, want)
	}
}

func TestAnOpaqueBaseIsTrustedHostByHostUntilItAddsCredentials(t *testing.T) {
	for name, sent := range map[string]*http.Request{
		"header": request("http://a/", "Authorization", "x"),
		"query":  request("http://a/?api_key=x"),
	} {
		resolver := NewResolver(http.NewFileTransport(nil), "")
		req := request("http://a/")
		confirm := func(sent *http.Request) bool {
			return resolver.Confirm(resolver.Identify(req), req, &http.Response{Request: sent}, true)
		}
		if resolver.Identify(req).Trust != Unproven || !confirm(request("http://a/?v=2")) || resolver.Identify(req).Trust != Trusted {
			t.Errorf("%s: a clean response did not earn trust", name)
		}
		if resolver.Identify(request("http://b/")).Trust != Unproven {
			t.Errorf("%s: trust spread to another host", name)
		}
		if confirm(sent) || confirm(req) || resolver.Identify(req).Trust != Hidden {
			t.Errorf("%s: added credentials were missed or forgotten", name)
		}
	}
}

func TestAClientCertificateIsHiddenUnlessNamed(t *testing.T) {
	base := &http.Transport{TLSClientConfig: &tls.Config{Certificates: make([]tls.Certificate, 1)}}
	if NewResolver(base, "").Identify(request("http://h/")).Trust != Hidden {
		t.Error("trusted without a name")
	}
	if NewResolver(base, "ann").Identify(request("http://h/")).Trust != Trusted {
		t.Error("not trusted with a name")
	}
}
