package ratelimit_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/transport"
)

const ms = time.Millisecond

// A scene is a limiter in front of a real server, in virtual time.
type scene struct {
	*testing.T
	protocol testkit.Protocol
	layer    *ratelimit.Layer
	base     *http.Transport
	stack    http.RoundTripper
	events   testkit.Events
	start    time.Time

	mu       sync.Mutex
	arrivals []arrival
}

type arrival struct {
	at  time.Duration
	url string // host and path
}

// play runs a story over HTTP/1.1 and HTTP/2.
func play(t *testing.T, story func(*scene)) {
	testkit.EachProtocol(t, func(t *testing.T, protocol testkit.Protocol) {
		story(&scene{T: t, protocol: protocol, start: time.Now()})
	})
}

// set puts a limiter before handler, which gets the number of each request, from 1.
func (s *scene) set(config ratelimit.Config, handler func(n int, w http.ResponseWriter, r *http.Request)) {
	config.Observer = s.events.Observe
	s.layer = testkit.Must(ratelimit.New(config))
	s.base = testkit.Serve(s, s.protocol, func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.arrivals = append(s.arrivals, arrival{time.Since(s.start), r.Host + r.URL.Path})
		n := len(s.arrivals)
		s.mu.Unlock()
		if handler != nil {
			handler(n, w, r)
		}
	})
	s.stack = s.layer.Wrap(s.base)
}

// first answers the first request with a status and header lines, and others with 200.
func first(status int, lines ...string) func(int, http.ResponseWriter, *http.Request) {
	return func(n int, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			testkit.Answer(w, status, lines...)
		}
	}
}

func (s *scene) get(url string, lines ...string) testkit.Page {
	s.Helper()
	return testkit.Fetch(s, s.stack, testkit.Get(s.Context(), "http://"+url, lines...))
}

func (s *scene) try(ctx context.Context, url string) error {
	_, err := testkit.Try(s.stack, testkit.Get(ctx, "http://"+url))
	return err
}

// queue starts requests in order, and returns a function that waits for their errors.
func (s *scene) queue(ctx context.Context, urls ...string) (wait func() []error) {
	var group sync.WaitGroup
	errs := make([]error, len(urls))
	for i, url := range urls {
		group.Go(func() { errs[i] = s.try(ctx, url) })
		synctest.Wait()
	}
	return func() []error {
		group.Wait()
		return errs
	}
}

// all sends requests in order without waiting for each other. They have to succeed.
func (s *scene) all(urls ...string) {
	s.Helper()
	for _, err := range s.queue(s.Context(), urls...)() {
		if err != nil {
			s.Fatal(err)
		}
	}
}

func times(n int, url string) []string { return slices.Repeat([]string{url}, n) }

// seen returns when requests for url arrived, or all requests for "".
func (s *scene) seen(url string) (at []time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.arrivals {
		if url == "" || a.url == url {
			at = append(at, a.at.Round(ms))
		}
	}
	return at
}

func (s *scene) wantSeen(url, want string) {
	s.Helper()
	testkit.Equal(s, "arrivals of "+url, fmt.Sprint(s.seen(url)), want)
}

// wantRefusal returns err as a WaitError.
func wantRefusal(t testing.TB, err error) *ratelimit.WaitError {
	t.Helper()
	refusal, ok := errors.AsType[*ratelimit.WaitError](err)
	if !ok || !errors.Is(err, transport.ErrRefused) {
		t.Fatalf("got %v, want a WaitError that matches ErrRefused", err)
	}
	return refusal
}

// origin is a base with no network, for tests that send many requests.
func origin(answer func(*http.Request) (status int, lines []string)) transport.RoundTripperFunc {
	return func(req *http.Request) (*http.Response, error) {
		status, lines := answer(req)
		resp := &http.Response{StatusCode: status, Header: http.Header{}, Body: http.NoBody}
		testkit.AddLines(resp.Header, lines...)
		return resp, nil
	}
}

// work sends requests from several workers for a length of time.
func work(t testing.TB, stack http.RoundTripper, workers int, length time.Duration) {
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(length, cancel)
	req := testkit.Get(ctx, "http://a.test/")
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for ctx.Err() == nil {
				if resp, err := stack.RoundTrip(req); err == nil {
					resp.Body.Close()
				} else if ctx.Err() == nil {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
}

// measureRate returns the rate that 50 workers reach, and that of their busiest second,
// as shares of the limit.
func measureRate(t testing.TB, limit float64, length time.Duration) (mean, busiest float64) {
	var mu sync.Mutex
	var at []time.Time
	work(t, testkit.Must(ratelimit.New(ratelimit.Config{Rate: rate.Limit(limit)})).Wrap(origin(func(*http.Request) (int, []string) {
		mu.Lock()
		defer mu.Unlock()
		at = append(at, time.Now())
		return http.StatusOK, nil
	})), 50, length)
	most, oldest := 0, 0
	for i := range at {
		for at[i].Sub(at[oldest]) >= time.Second {
			oldest++
		}
		most = max(most, i-oldest+1)
	}
	return float64(len(at)-1) / at[len(at)-1].Sub(at[0]).Seconds() / limit, float64(most) / limit
}
