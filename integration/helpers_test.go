package integration

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/internal/testkit"
)

func newKit(t *testing.T, config tripkit.Config) *tripkit.Kit {
	config.Retry.BaseDelay = time.Millisecond
	kit := testkit.Must(tripkit.New(config))
	t.Cleanup(func() { testkit.Equal(t, "closing the Kit", kit.Close(), nil) })
	return kit
}

type site struct {
	*httptest.Server
	requests atomic.Int32
}

func unstarted(t *testing.T, handler http.HandlerFunc) *site {
	s := &site{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func serve(t *testing.T, handler http.HandlerFunc) *site {
	s := unstarted(t, handler)
	s.Start()
	return s
}

func (s *site) got(t *testing.T, want int32) {
	t.Helper()
	testkit.Equal(t, "requests", s.requests.Load(), want)
}

// flakyPage fails once and is then fresh, so any number of GETs through a Kit make two requests.
func flakyPage() http.HandlerFunc {
	var failed atomic.Bool
	return func(w http.ResponseWriter, _ *http.Request) {
		if !failed.Swap(true) {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		testkit.Answer(w, http.StatusOK, "Cache-Control: max-age=600")
		io.WriteString(w, "page")
	}
}

func get(t *testing.T, client *http.Client, url string, lines ...string) testkit.Page {
	t.Helper()
	return testkit.Fetch(t, viaClient{client}, testkit.Get(t.Context(), url, lines...))
}

type viaClient struct{ *http.Client }

func (c viaClient) RoundTrip(req *http.Request) (*http.Response, error) { return c.Do(req) }
