package tripkit_test

import (
	"net/http"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/transport"
)

func TestAHitBelowProvesNothingToACacheAbove(t *testing.T) {
	play(t, tripkit.Config{Identity: "ann"}, func(_ int64, w http.ResponseWriter, r *http.Request) {
		reply(w, 200, "of "+r.Header.Get("Authorization"), fresh)
	}, func(s *scene) {
		s.stack = s.kit.Wrap(following(s.base, "Authorization: ann"))
		s.get("/me")
		above := testkit.Must(cache.New(cache.Config{}))
		s.stack = above.Wrap(s.stack)
		s.get("/me")
		s.stack = above.Wrap(s.base)
		page, _ := s.get("/me")
		testkit.Equal(s, "the anonymous page", page.Text, "of ")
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
	})
}

func TestWhatASharedCacheKeepsPrivateIsNotSharedInFlight(t *testing.T) {
	play(t, tripkit.Config{Cache: cache.Config{Shared: true}}, func(_ int64, w http.ResponseWriter, _ *http.Request) {
		time.Sleep(time.Second)
		reply(w, 200, "", "Cache-Control: private, max-age=60")
	}, func(s *scene) {
		var crowd sync.WaitGroup
		for range 3 {
			crowd.Go(func() { s.get("/") })
		}
		crowd.Wait()
		s.expect(3, 2*time.Second)
	})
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
