package tripkit_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

func certificateOf(user string) []tls.Certificate {
	public, private, _ := ed25519.GenerateKey(nil)
	self := &x509.Certificate{Subject: pkix.Name{CommonName: user}, NotAfter: time.Now().Add(time.Hour)}
	return []tls.Certificate{{Certificate: [][]byte{testkit.Must(x509.CreateCertificate(rand.Reader, self, self, public, private))}, PrivateKey: private}}
}

// placesForTLS are the ways to give a base its TLS settings.
var placesForTLS = map[string]func(*tls.Config) http.RoundTripper{
	"in the Transport": func(c *tls.Config) http.RoundTripper { return &http.Transport{TLSClientConfig: c} },
	"in a dialer": func(c *tls.Config) http.RoundTripper {
		return &http.Transport{DialTLSContext: (&tls.Dialer{Config: c}).DialContext}
	},
	"behind a wrapper": func(c *tls.Config) http.RoundTripper {
		return transport.RoundTripperFunc((&http.Transport{TLSClientConfig: c}).RoundTrip)
	},
}

// withCertificates runs act for each of placesForTLS, against a server that names the owner of
// the client's certificate. It refuses ann at /busy, and has each next request resume the session.
func withCertificates(t *testing.T, act func(t *testing.T, kit *tripkit.Kit, baseOf func(user string) http.RoundTripper, url string)) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user := "nobody"
		if certificates := r.TLS.PeerCertificates; len(certificates) > 0 {
			user = certificates[0].Subject.CommonName
		}
		if user == "ann" && r.URL.Path == "/busy" {
			reply(w, 429, "", "Retry-After: 3600")
		} else {
			reply(w, 200, user, fresh, "Connection: close")
		}
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()
	roots := server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	for name, place := range placesForTLS {
		t.Run(name, func(t *testing.T) {
			act(t, newKit(t, tripkit.Config{}), func(user string) http.RoundTripper {
				config := &tls.Config{RootCAs: roots, ClientSessionCache: tls.NewLRUClientSessionCache(1)}
				if user != "nobody" {
					config.Certificates = certificateOf(user)
				}
				return place(config)
			}, server.URL)
		})
	}
}

func TestAClientCertificateIsNoticedWhereverItIsSet(t *testing.T) {
	withCertificates(t, func(t *testing.T, kit *tripkit.Kit, baseOf func(string) http.RoundTripper, url string) {
		for _, user := range []string{"ann", "nobody", "bob"} {
			stack := kit.Wrap(baseOf(user))
			for range 2 {
				page := testkit.Fetch(t, stack, testkit.Get(t.Context(), url))
				testkit.Equal(t, "body", page.Text, user)
				testkit.Equal(t, "a warning for "+user, transport.ReportOf(page.Response).Warning != "", user != "nobody")
			}
		}
		testkit.Equal(t, "hits", kit.Counters().Hits, 1)
	})
}

func TestAResumedSessionDoesNotPassForAnonymous(t *testing.T) {
	withCertificates(t, func(t *testing.T, kit *tripkit.Kit, baseOf func(string) http.RoundTripper, url string) {
		ann, nobody := baseOf("ann"), kit.Wrap(baseOf("nobody"))
		testkit.Fetch(t, nobody, testkit.Get(t.Context(), url+"/first"))
		testkit.Fetch(t, ann, testkit.Get(t.Context(), url))
		testkit.Equal(t, "resumed", testkit.Fetch(t, kit.Wrap(ann), testkit.Get(t.Context(), url)).TLS.DidResume, true)
		for _, outcome := range []transport.CacheOutcome{transport.CacheMiss, transport.CacheHit} {
			page := testkit.Fetch(t, nobody, testkit.Get(t.Context(), url))
			testkit.Equal(t, "body", page.Text, "nobody")
			testkit.Equal(t, "outcome", transport.ReportOf(page.Response).Cache, outcome)
		}
	})
}

func TestAPauseForACertificateHoldsNobodyElse(t *testing.T) {
	withCertificates(t, func(t *testing.T, kit *tripkit.Kit, baseOf func(string) http.RoundTripper, url string) {
		ann, nobody := kit.Wrap(baseOf("ann")), kit.Wrap(baseOf("nobody"))
		testkit.Fetch(t, nobody, testkit.Get(t.Context(), url))
		testkit.Equal(t, "status", testkit.Fetch(t, ann, testkit.Get(t.Context(), url+"/busy")).StatusCode, 429)
		testkit.Fetch(t, nobody, testkit.Get(t.Context(), url+"/busy"))
		_, err := testkit.Try(ann, testkit.Get(t.Context(), url+"/busy"))
		testkit.Equal(t, "ann is paused", errors.Is(err, transport.ErrRefused), true)
	})
}
