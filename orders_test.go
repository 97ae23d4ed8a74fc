package tripkit_test

import (
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/transport"
)

func TestAHitForANameBelowIsNobodyElsesAbove(t *testing.T) {
	play(t, tripkit.Config{Identity: "ann"}, func(_ int64, w http.ResponseWriter, r *http.Request) {
		reply(w, 200, "of "+r.Header.Get("Authorization"), fresh)
	}, func(s *scene) {
		below := s.kit.Wrap(transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
			if req.URL.Path == "/me" {
				return following(s.base, "Authorization: ann").RoundTrip(req)
			}
			return s.base.RoundTrip(req)
		}))
		s.stack = below
		s.get("/me")
		for _, paths := range [][]string{{"/me"}, {"/public", "/me"}} {
			above := newKit(s.T, tripkit.Config{Guard: dedupe.GuardConfig{Set: dedupe.NewMemorySet()}})
			s.stack = above.Wrap(below)
			for _, path := range paths {
				s.get(path)
			}
			s.stack = above.Wrap(s.base)
			page, _ := s.get("/me")
			testkit.Equal(s, "the anonymous page", page.Text, "of ")
		}
	})
}

func TestACacheKeepsAnAnonymousHitFromBelow(t *testing.T) {
	play(t, tripkit.Config{}, func(_ int64, w http.ResponseWriter, _ *http.Request) { reply(w, 200, "", fresh) }, func(s *scene) {
		s.get("/")
		s.stack = testkit.Must(cache.New(cache.Config{})).Wrap(transport.RoundTripperFunc(s.stack.RoundTrip))
		s.get("/")
		_, report := s.get("/")
		testkit.Equal(s, "outcome", report.Cache, transport.CacheHit)
	})
}

func TestALimiterAboveACacheLearnsNothingFromHits(t *testing.T) {
	play(t, tripkit.Config{}, func(_ int64, w http.ResponseWriter, _ *http.Request) {
		reply(w, 200, "", fresh, "X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 0.95")
	}, func(s *scene) {
		s.stack = transport.Chain(s.base, testkit.Must(ratelimit.New(ratelimit.Config{})), testkit.Must(cache.New(cache.Config{})))
		for range 4 {
			s.get("/")
		}
		s.expect(1, time.Second)

		var crowd sync.WaitGroup
		for i := range 3 {
			crowd.Go(func() { s.get("/" + strconv.Itoa(i)) })
		}
		crowd.Wait()
		s.expect(4, 3*time.Second) // the hits did not pass for the end of the quota
	})
}

func TestWhatASharedCacheKeepsPrivateIsNotSharedInFlight(t *testing.T) {
	for directive, status := range map[string]int{"private": 200, "private, immutable": 206, `private="X-Visitor"`: 200} {
		play(t, tripkit.Config{Cache: cache.Config{Shared: true}}, func(n int64, w http.ResponseWriter, _ *http.Request) {
			time.Sleep(time.Second)
			reply(w, status, "", "Cache-Control: max-age=60, "+directive, "X-Visitor: "+strconv.FormatInt(n, 10))
		}, func(s *scene) {
			var crowd sync.WaitGroup
			var gotFirst atomic.Int64
			for range 3 {
				crowd.Go(func() {
					if page, _ := s.get("/"); page.Header.Get("X-Visitor") == "1" {
						gotFirst.Add(1)
					}
				})
			}
			crowd.Wait()
			testkit.Equal(s, "visitors with the first answer, under "+directive, gotFirst.Load(), 1)
		})
	}
}

func TestAGetAfterADeleteJoinsNoFetchFromBefore(t *testing.T) {
	for name, remove := range map[string]func(*scene) error{
		"Delete": func(s *scene) error { return s.kit.Cache().Delete(s.Context(), "http://site.test/") },
		"Clear":  func(s *scene) error { _, err := s.kit.Cache().Clear(s.Context()); return err },
	} {
		play(t, tripkit.Config{}, func(n int64, w http.ResponseWriter, _ *http.Request) {
			time.Sleep(time.Second)
			reply(w, 200, strconv.FormatInt(n, 10), fresh)
		}, func(s *scene) {
			var earlier sync.WaitGroup
			defer earlier.Wait()
			earlier.Go(func() { s.get("/") })
			synctest.Wait()
			testkit.Equal(s, name, remove(s), nil)
			page, _ := s.get("/")
			testkit.Equal(s, "the page after "+name, page.Text, "2")
		})
	}
}

func TestDeletingOtherPagesKeepsNoCrowdApart(t *testing.T) {
	play(t, tripkit.Config{}, func(_ int64, w http.ResponseWriter, _ *http.Request) {
		time.Sleep(time.Second)
		reply(w, 200, "", fresh)
	}, func(s *scene) {
		var crowd sync.WaitGroup
		for i := range 20 {
			crowd.Go(func() { s.get("/hot") })
			synctest.Wait()
			testkit.Equal(s, "Delete", s.kit.Cache().Delete(s.Context(), "http://site.test/"+strconv.Itoa(i)), nil)
		}
		crowd.Wait()
		testkit.Equal(s, "one fetch, or a few after a collision", s.requests.Load() <= 6, true)
	})
}
