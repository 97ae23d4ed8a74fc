package cache_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

const (
	hit         = transport.CacheHit
	miss        = transport.CacheMiss
	revalidated = transport.CacheRevalidated
	stale       = transport.CacheStale
	bypass      = transport.CacheBypass

	origin = "http://site.test"
)

// A site is a real server behind a cache.
type site struct {
	*testing.T
	ctx    context.Context
	layer  *cache.Layer
	base   http.RoundTripper
	stack  http.RoundTripper
	events testkit.Events

	mu       sync.Mutex
	handler  http.HandlerFunc
	requests []*http.Request
}

func newSite(t *testing.T, protocol testkit.Protocol, config cache.Config) *site {
	s := &site{T: t, ctx: t.Context()}
	s.base = testkit.Serve(t, protocol, s.serve)
	s.use(config)
	return s
}

// story runs a test over both protocols, in virtual time.
func story(t *testing.T, config cache.Config, tell func(s *site)) {
	t.Helper()
	for _, protocol := range []testkit.Protocol{testkit.HTTP1, testkit.HTTP2} {
		synctest.Test(t, func(t *testing.T) {
			tell(newSite(t, protocol, config))
			if t.Failed() {
				t.Log("over", protocol)
			}
		})
	}
}

func (s *site) use(config cache.Config) {
	config.Observer = s.events.Observe
	layer := testkit.Must(cache.New(config))
	s.Cleanup(func() { _ = layer.Close() })
	s.layer, s.stack = layer, layer.Wrap(s.base)
}

func (s *site) serve(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r)
	handler := s.handler
	s.mu.Unlock()
	_, _ = io.Copy(io.Discard, r.Body)
	handler(w, r)
}

func (s *site) handle(handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handler = handler
}

// answer makes the site give this answer from now on.
func (s *site) answer(status int, body string, lines ...string) {
	s.handle(func(w http.ResponseWriter, _ *http.Request) {
		testkit.AddLines(w.Header(), lines...)
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	})
}

// answerLate makes the site send a fresh header at once, and a body of no declared length after delay.
func (s *site) answerLate(delay time.Duration, body string) {
	s.handle(func(w http.ResponseWriter, _ *http.Request) {
		testkit.AddLines(w.Header(), fresh)
		testkit.Flush(w)
		time.Sleep(delay)
		fmt.Fprint(w, body)
	})
}

// echo makes the site answer with the values of a request field.
func (s *site) echo(field string, lines ...string) {
	s.handle(func(w http.ResponseWriter, r *http.Request) {
		testkit.AddLines(w.Header(), lines...)
		fmt.Fprint(w, strings.Join(r.Header[field], "+"))
	})
}

func (s *site) goDown() {
	s.handle(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
}

func (s *site) last() *http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests[len(s.requests)-1]
}

func (s *site) sent(want int) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	testkit.Equal(s, "requests at the origin", len(s.requests), want)
}

func (s *site) request(method, path, body string, lines ...string) *http.Request {
	return testkit.Request(s.ctx, method, origin+path, strings.NewReader(body), lines...)
}

// get fetches a path, and checks the outcome and the body.
func (s *site) get(path string, outcome transport.CacheOutcome, body string, lines ...string) testkit.Page {
	s.Helper()
	return s.expect(s.request("GET", path, "", lines...), outcome, body)
}

func (s *site) expect(req *http.Request, outcome transport.CacheOutcome, body string) testkit.Page {
	s.Helper()
	page := testkit.Fetch(s, s.stack, req)
	if report := transport.ReportOf(page.Response); report.Cache != outcome || page.Text != body {
		s.Errorf("%s %s: got %s (%s) with %.40q, want %s with %.40q", req.Method, req.URL, report.Cache, report.Reason, page.Text, outcome, body)
	}
	return page
}

func (s *site) open(path string) *http.Response {
	return testkit.Must(s.stack.RoundTrip(s.request("GET", path, "")))
}

func (s *site) fails(path string) error {
	s.Helper()
	page, err := testkit.Try(s.stack, s.request("GET", path, ""))
	if err == nil {
		s.Errorf("GET %s: got %d with %q, want an error", path, page.StatusCode, page.Text)
	}
	return err
}

func (s *site) entries() int { return int(testkit.Must(s.layer.Stats(s.Context())).Entries) }
