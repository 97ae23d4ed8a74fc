package retry_test

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

const page = "http://a.test/page"

// A scene is the layer in front of a real server, in virtual time.
type scene struct {
	*testing.T
	protocol testkit.Protocol
	stack    http.RoundTripper
	events   testkit.Events
	start    time.Time

	mu       sync.Mutex
	arrivals []time.Duration
	bodies   []string
}

// play runs a story over HTTP/1.1 and HTTP/2.
func play(t *testing.T, story func(*scene)) {
	testkit.EachProtocol(t, func(t *testing.T, protocol testkit.Protocol) { story(&scene{T: t, protocol: protocol}) })
}

// set starts afresh, with a server that gives the answers in turn and then repeats the
// last. The backoff is exactly 1 s, 2 s, 4 s.
func (s *scene) set(config retry.Config, answers ...http.HandlerFunc) {
	config.BaseDelay, config.NoJitter, config.Observer = time.Second, true, s.events.Observe
	s.start, s.arrivals, s.bodies = time.Now(), nil, nil
	s.stack = testkit.Must(retry.New(config)).Wrap(testkit.Serve(s, s.protocol, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		answer := answers[min(len(s.arrivals), len(answers)-1)]
		s.arrivals, s.bodies = append(s.arrivals, time.Since(s.start).Round(time.Millisecond)), append(s.bodies, string(body))
		s.mu.Unlock()
		answer(w, r)
	}))
}

// status answers with its own number for a body.
func status(code int, lines ...string) http.HandlerFunc {
	return saying(code, strconv.Itoa(code), lines...)
}

func saying(code int, body string, lines ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		testkit.Answer(w, code, lines...)
		io.WriteString(w, body)
	}
}

var fine = status(http.StatusOK)

func drop(http.ResponseWriter, *http.Request)     { panic(http.ErrAbortHandler) }
func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
func (s *scene) get(lines ...string) testkit.Page {
	return s.send(testkit.Get(s.Context(), page, lines...))
}
func (s *scene) send(req *http.Request) testkit.Page { return testkit.Fetch(s, s.stack, req) }

func (s *scene) upload(method string, lines ...string) *http.Request {
	return testkit.Request(s.Context(), method, page, strings.NewReader("data"), lines...)
}

func (s *scene) wantArrivals(what any, want string) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	testkit.Equal(s, fmt.Sprint("arrivals for ", what), fmt.Sprint(s.arrivals), want)
}

func (s *scene) wantGaveUp(reason string) {
	s.Helper()
	all := s.events.Of(transport.EventRetryGaveUp)
	if len(all) == 0 || all[len(all)-1].Reason != reason {
		s.Errorf("gave up with %v, want %q", all, reason)
	}
}
