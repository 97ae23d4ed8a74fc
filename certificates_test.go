package tripkit_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"net/http"
	"net/http/httptest"
	"testing"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

func certificateOf(user string) []tls.Certificate {
	public, private, _ := ed25519.GenerateKey(nil)
	self := &x509.Certificate{Subject: pkix.Name{CommonName: user}}
	return []tls.Certificate{{Certificate: [][]byte{testkit.Must(x509.CreateCertificate(rand.Reader, self, self, public, private))}, PrivateKey: private}}
}

func TestAClientCertificateIsNoticedWhereverItIsSet(t *testing.T) {
	bases := map[string]func(*tls.Config) http.RoundTripper{
		"in the Transport": func(c *tls.Config) http.RoundTripper { return &http.Transport{TLSClientConfig: c} },
		"in a dialer": func(c *tls.Config) http.RoundTripper {
			return &http.Transport{DialTLSContext: (&tls.Dialer{Config: c}).DialContext}
		},
		"behind a wrapper": func(c *tls.Config) http.RoundTripper {
			return transport.RoundTripperFunc((&http.Transport{TLSClientConfig: c, ForceAttemptHTTP2: true}).RoundTrip)
		},
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user := "nobody"
		if certificates := r.TLS.PeerCertificates; len(certificates) > 0 {
			user = certificates[0].Subject.CommonName
		}
		reply(w, 200, user, fresh)
	}))
	server.EnableHTTP2, server.TLS = true, &tls.Config{ClientAuth: tls.RequestClientCert}
	server.StartTLS()
	defer server.Close()

	for name, baseWith := range bases {
		t.Run(name, func(t *testing.T) {
			kit := newKit(t, tripkit.Config{})
			for _, user := range []string{"ann", "bob", "nobody"} {
				config := &tls.Config{RootCAs: server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs}
				if user != "nobody" {
					config.Certificates = certificateOf(user)
				}
				stack := kit.Wrap(baseWith(config))
				for range 2 {
					page := testkit.Fetch(t, stack, testkit.Get(t.Context(), server.URL))
					testkit.Equal(t, "body", page.Text, user)
					testkit.Equal(t, "a warning for "+user, transport.ReportOf(page.Response).Warning != "", user != "nobody")
				}
			}
			testkit.Equal(t, "hits", kit.Counters().Hits, 1)
		})
	}
}
