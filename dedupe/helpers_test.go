package dedupe_test

import (
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

const page = "http://site.test/page"

func guardOf(config dedupe.GuardConfig) *dedupe.Guard {
	if config.Set == nil {
		config.Set = dedupe.NewMemorySet()
	}
	return testkit.Must(dedupe.NewGuard(config))
}

func coalescerOf(config dedupe.CoalescerConfig) *dedupe.Coalescer {
	return testkit.Must(dedupe.NewCoalescer(config))
}

// An origin is a real server, in a synctest bubble, that counts its requests.
type origin struct {
	*http.Transport
	requests atomic.Int32
}

func serve(t *testing.T, handler http.HandlerFunc) *origin {
	return serveOver(t, testkit.HTTP1, handler)
}

func serveOver(t *testing.T, protocol testkit.Protocol, handler http.HandlerFunc) *origin {
	o := &origin{}
	o.Transport = testkit.Serve(t, protocol, func(w http.ResponseWriter, r *http.Request) {
		o.requests.Add(1)
		handler(w, r)
	})
	return o
}

func (o *origin) under(layers ...transport.Layer) http.RoundTripper {
	return transport.Chain(o.Transport, layers...)
}

func (o *origin) got(t *testing.T, want int32) {
	t.Helper()
	testkit.Equal(t, "requests at the origin", o.requests.Load(), want)
}

func hello(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "hello") }

// addingToken adds credentials where the layers above cannot see them, as oauth2 does.
var addingToken = transport.LayerFunc(func(next http.RoundTripper) http.RoundTripper {
	return transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer hidden")
		return next.RoundTrip(req)
	})
})

// through sends by way of a client, which follows redirects.
func through(client *http.Client) http.RoundTripper { return transport.RoundTripperFunc(client.Do) }

func inBubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got the error %v, want %v", got, want)
	}
}

// expect sends a GET and reads its answer, which must end in the error want, or in none for nil.
func expect(t *testing.T, stack http.RoundTripper, url string, want error, lines ...string) testkit.Page {
	t.Helper()
	answer, err := testkit.Try(stack, testkit.Get(t.Context(), url, lines...))
	wantError(t, err, want)
	return answer
}

// open sends a GET for page that has to succeed, and leaves its body unread until the test ends.
func open(t *testing.T, stack http.RoundTripper) *http.Response {
	t.Helper()
	resp, err := stack.RoundTrip(testkit.Get(t.Context(), page))
	check(t, err)
	t.Cleanup(func() { resp.Body.Close() })
	return resp
}
