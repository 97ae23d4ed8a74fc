package tripkit_test

import (
	"context"
	"errors"
	"net/http"
	"runtime"
	"strconv"
	"sync/atomic"
	"testing"
	"weak"

	"tripkit.example/tripkit"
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
