// Package transporttest checks that a [transport.Layer] keeps the contract that
// lets it stand anywhere in a chain.
package transporttest

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

// TestLayer runs the contract of every layer, against servers on loopback.
//
// newLayer is called for each clause. It returns a Layer with no state from
// earlier calls that sends its events to observer, and closes it in t.Cleanup.
// Keep any delays short: the clauses run in real time. The calling test must
// not be parallel, since leaks are looked for across the process.
func TestLayer(t *testing.T, newLayer func(t *testing.T, observer transport.Observer) transport.Layer) {
	for _, clause := range []struct {
		name  string
		check func(*fixture)
	}{
		{"the request is unchanged", requestIsUnchanged},
		{"the request body is closed", requestBodyIsClosed},
		{"an upload survives", uploadSurvives},
		{"resp.Request shows what was sent", responseShowsWhatWasSent},
		{"a response belongs to its caller", responseBelongsToCaller},
		{"identities are kept apart", identitiesAreKeptApart},
		{"first bytes arrive at once", firstBytesArriveAtOnce},
		{"memory does not follow the body", memoryDoesNotFollowBody},
		{"an upgrade stays writable", upgradeStaysWritable},
		{"a cut body is an error", cutBodyIsAnError},
		{"a body closed during a Read is not kept", interruptedBodyIsNotKept},
		{"waits end with the context", waitsEndWithContext},
		{"errors keep their type", errorsKeepTheirType},
		{"idle connections close", idleConnectionsClose},
		{"a panic leaves nobody waiting", panicLeavesNobodyWaiting},
		{"odd headers do no harm", oddHeadersDoNoHarm},
		{"no secret is shown", noSecretIsShown},
	} {
		t.Run(clause.name, func(t *testing.T) {
			testkit.NoLeaks(t)
			f := &fixture{T: t, base: &http.Transport{}}
			f.layer = newLayer(t, f.events.Observe)
			f.stack = f.layer.Wrap(f.base)
			clause.check(f)
		})
	}
}

type fixture struct {
	*testing.T
	layer  transport.Layer
	base   *http.Transport
	stack  http.RoundTripper // layer on base
	events testkit.Events
}

// serve returns the URL of a server whose answers any cache would store.
func (f *fixture) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testkit.AddLines(w.Header(), "Cache-Control: max-age=60", `ETag: "1"`)
		handler(w, r)
	}))
	f.Cleanup(func() {
		f.base.CloseIdleConnections()
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// over returns the layer on a base of the clause's own making.
func (f *fixture) over(base transport.RoundTripperFunc) http.RoundTripper {
	return f.layer.Wrap(base)
}

func (f *fixture) get(url string, lines ...string) *http.Request {
	return testkit.Get(f.Context(), url, lines...)
}

// open sends a request that has to succeed, and leaves its body unread.
func (f *fixture) open(req *http.Request) *http.Response {
	f.Helper()
	resp, err := f.stack.RoundTrip(req)
	if err != nil {
		f.Fatal(err)
	}
	return resp
}
