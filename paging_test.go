package tripkit_test

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

// next makes a request from the context of the last, as a program that pages may do.
func (s *scene) next(last context.Context, n int) *http.Response {
	return testkit.Fetch(s, s.stack, testkit.Get(last, "http://site.test/?page="+strconv.Itoa(n))).Response
}

type countingContext struct {
	context.Context
	lookups atomic.Int64
}

func (c *countingContext) Value(key any) any {
	c.lookups.Add(1)
	return c.Context.Value(key)
}

type spanKey struct{}

func TestAContextThatIsPassedFromPageToPageStaysQuickAndWhole(t *testing.T) {
	play(t, tripkit.Config{}, cacheable, func(s *scene) {
		s.stack = newKit(s.T, tripkit.Config{}).Wrap(transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
			return s.base.RoundTrip(req.WithContext(context.WithValue(req.Context(), spanKey{}, req.URL.RawQuery)))
		}))
		root := &countingContext{Context: s.Context()}
		ctx, cancel := context.WithCancelCause(root)
		for n := range 12 {
			ctx = s.next(ctx, n).Request.Context()
		}
		root.lookups.Store(0)
		testkit.Equal(s, "a value that nobody set", ctx.Value(s), nil)
		testkit.Equal(s, "lookups that it took", root.lookups.Load(), 1)
		testkit.Equal[any](s, "the value from below", ctx.Value(spanKey{}), "page=11")
		enough := errors.New("enough")
		cancel(enough)
		testkit.Equal(s, "cause", context.Cause(ctx), enough)
	})
}

func TestAContextThatIsPassedFromPageToPageKeepsNoEarlierPage(t *testing.T) {
	play(t, tripkit.Config{}, cacheable, func(s *scene) {
		s.stack = s.kit.Wrap(transport.RoundTripperFunc(s.base.RoundTrip))
		for range 2 { // misses, and then hits
			resp := s.next(s.Context(), 0)
			first := weak.Make(resp)
			for n := range 5 {
				resp = s.next(resp.Request.Context(), n+1)
			}
			s.base.(*http.Transport).CloseIdleConnections()
			runtime.GC()
			testkit.Equal(s, "the first page is gone", first.Value() == nil, true)
			runtime.KeepAlive(resp)
		}
	})
}

func TestARequestMadeFromTheLastCarriesNoValidatorOfOurs(t *testing.T) {
	play(t, tripkit.Config{}, func(_ int64, w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", time.Unix(1, 0), strings.NewReader(r.URL.Path))
	}, func(s *scene) {
		s.get("/1")
		page, report := s.get("/1")
		testkit.Equal(s, "outcome", report.Cache, transport.CacheRevalidated)
		next := page.Request.Clone(s.Context())
		next.URL.Path = "/2"
		testkit.Equal(s, "the next page", testkit.Fetch(s, s.stack, next).Text, "/2")
	})
}

func TestARequestMadeFromTheEndOfARedirectIsANewPage(t *testing.T) {
	play(t, tripkit.Config{}, func(_ int64, w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/list" {
			reply(w, 301, "", "Location: /list/")
		} else {
			reply(w, 200, r.URL.RawQuery)
		}
	}, func(s *scene) {
		s.stack = following(newKit(s.T, tripkit.Config{Guard: dedupe.GuardConfig{Set: dedupe.NewMemorySet()}}).Wrap(s.base))
		page, _ := s.get("/list")
		next := page.Request.Clone(s.Context())
		next.URL.RawQuery = "page=2"
		testkit.Equal(s, "the next page", testkit.Fetch(s, s.stack, next).Text, "page=2")
	})
}

func TestTheReportOfTheLastPageDoesNotMakeTheNextShareable(t *testing.T) {
	play(t, tripkit.Config{}, func(n int64, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			reply(w, 200, "", fresh)
			return
		}
		time.Sleep(time.Second)
		reply(w, 200, "nonce", "Cache-Control: no-store")
	}, func(s *scene) {
		stored := s.next(s.Context(), 0).Request.Context()
		s.stack = testkit.Must(dedupe.NewCoalescer(dedupe.CoalescerConfig{})).Wrap(s.base)
		var crowd sync.WaitGroup
		for range 3 {
			crowd.Go(func() { s.next(stored, 1) })
		}
		crowd.Wait()
		s.expect(4, 2*time.Second)
	})
}
