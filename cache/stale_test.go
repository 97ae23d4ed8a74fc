package cache_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

func TestStaleIfError(t *testing.T) {
	for name, c := range map[string]struct {
		config cache.Config
		line   string
	}{
		"by the origin": {line: "Cache-Control: max-age=1, stale-if-error=60"},
		"by the user":   {cache.Config{StaleIfError: time.Minute}, "Cache-Control: max-age=1"},
		"under a TTL":   {cache.Config{StaleIfError: time.Minute, TTL: time.Second}, "Cache-Control: no-store, must-revalidate"},
	} {
		t.Run(name, func(t *testing.T) {
			story(t, c.config, func(s *site) {
				s.answer(200, "one", c.line)
				s.get("/", miss, "one")
				time.Sleep(2 * time.Second)
				s.answer(503, "down", fresh)
				s.get("/", stale, "one")
				s.answer(403, "no")
				s.get("/", miss, "no")
				s.goDown()
				s.get("/", stale, "one")
				time.Sleep(time.Minute)
				_ = s.fails("/")
			})
		})
	}
}

func TestNoStaleAnswerWhereTheOriginForbidsIt(t *testing.T) {
	for _, directive := range []string{"must-revalidate", "no-cache", "proxy-revalidate", "s-maxage=1"} {
		story(t, cache.Config{Shared: true, StaleIfError: time.Hour}, func(s *site) {
			s.answer(200, "one", "Cache-Control: max-age=1, stale-if-error=60, stale-while-revalidate=60, "+directive, `ETag: "1"`)
			s.get("/", miss, "one")
			time.Sleep(2 * time.Second)
			s.goDown()
			_ = s.fails("/")
		})
	}
}

func TestNoStaleAnswerForACallerWhoLeft(t *testing.T) {
	story(t, cache.Config{StaleIfError: time.Hour}, func(s *site) {
		s.answer(200, "one", "Cache-Control: max-age=1")
		s.get("/", miss, "one")
		time.Sleep(2 * time.Second)
		var cancel context.CancelFunc
		s.ctx, cancel = context.WithCancel(s.ctx)
		s.handle(func(_ http.ResponseWriter, r *http.Request) {
			cancel()
			<-r.Context().Done()
		})
		if err := s.fails("/"); !errors.Is(err, context.Canceled) {
			s.Errorf("got %v", err)
		}
	})
}

func TestAFailedRevalidationKeepsTheEntry(t *testing.T) {
	story(t, cache.Config{TTL: time.Minute}, func(s *site) {
		s.answer(200, "one", `ETag: "1"`)
		s.get("/", miss, "one")
		time.Sleep(time.Minute)
		s.answer(500, "broken", fresh)
		s.get("/", miss, "broken")
		s.goDown()
		_ = s.fails("/")
		s.answer(304, "")
		s.get("/", revalidated, "one")
		s.get("/", hit, "one")
	})
}

// makeStale stores a response and waits until it may only be served with a refresh.
func (s *site) makeStale() {
	s.answer(200, "one", "Cache-Control: max-age=10, stale-while-revalidate=600", `ETag: "1"`)
	s.get("/", miss, "one")
	time.Sleep(11 * time.Second)
}

func TestOneRefreshOutlivesItsCallers(t *testing.T) {
	for status, want := range map[int]string{200: "two", 304: "one"} {
		story(t, cache.Config{}, func(s *site) {
			s.makeStale()
			s.handle(func(w http.ResponseWriter, _ *http.Request) {
				time.Sleep(2 * time.Second)
				testkit.AddLines(w.Header(), fresh)
				w.WriteHeader(status)
				_, _ = w.Write([]byte("two"))
			})
			client := &http.Client{Transport: s.stack, Timeout: time.Second}
			for range 3 {
				ctx, cancel := context.WithCancel(s.ctx)
				resp := testkit.Must(client.Do(testkit.Get(ctx, origin+"/", "Range: bytes=0-1")))
				testkit.Equal(s, "outcome", transport.ReportOf(resp).Cache, stale)
				resp.Body.Close()
				cancel()
			}
			time.Sleep(3 * time.Second)
			s.get("/", hit, want)
			s.sent(2)
			testkit.Equal(s, "the Range of the refresh", s.last().Header.Get("Range"), "")
		})
	}
}

func TestARefreshEndsByTimeoutOrClose(t *testing.T) {
	story(t, cache.Config{RefreshTimeout: 5 * time.Second}, func(s *site) {
		s.makeStale()
		s.handle(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		s.get("/", stale, "one")
		time.Sleep(6 * time.Second)
		testkit.Equal(s, "errors", len(s.events.Of(transport.EventCacheError)), 1)

		s.get("/", stale, "one")
		synctest.Wait()
		start := time.Now()
		_ = s.layer.Close()
		testkit.Equal(s, "the time that Close took", time.Since(start), 0)
		s.answer(304, "")
		s.get("/", revalidated, "one")
	})
}

func TestAPanicInARefreshIsAnEvent(t *testing.T) {
	story(t, cache.Config{Identity: "me"}, func(s *site) {
		s.makeStale()
		s.stack = s.layer.Wrap(transport.RoundTripperFunc(func(*http.Request) (*http.Response, error) { panic("below") }))
		s.get("/", stale, "one")
		synctest.Wait()
		testkit.Equal(s, "errors", len(s.events.Of(transport.EventCacheError)), 1)
	})
}
