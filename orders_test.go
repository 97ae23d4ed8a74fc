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
	play(t, tripkit.Config{Identity: "ann"}, sayWhose, func(s *scene) {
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
			wrapped := transport.RoundTripperFunc(s.kit.Cache().Wrap(s.base).RoundTrip)
			byHand := testkit.Must(dedupe.NewCoalescer(dedupe.CoalescerConfig{})).Wrap(wrapped)
			for path, stack := range map[string]http.RoundTripper{"/kit": s.stack, "/by-hand": byHand} {
				s.stack = stack
				first := strconv.FormatInt(s.requests.Load()+1, 10)
				var crowd sync.WaitGroup
				var gotFirst atomic.Int64
				for range 3 {
					crowd.Go(func() {
						if page, _ := s.get(path); page.Header.Get("X-Visitor") == first {
							gotFirst.Add(1)
						}
					})
				}
				crowd.Wait()
				testkit.Equal(s, "visitors with the first answer for "+path+", under "+directive, gotFirst.Load(), 1)
			}
		})
	}
}

func sayWhose(_ int64, w http.ResponseWriter, r *http.Request) {
	const modified = "Sat, 01 Jan 1994 00:00:00 GMT"
	if time.Sleep(time.Second); r.Header.Get("If-Modified-Since") == modified {
		reply(w, 304, "", fresh)
	} else {
		reply(w, 200, "of "+r.Header.Get("Authorization"), fresh, "Last-Modified: "+modified)
	}
}

func TestAnEntryOfANameBelowIsNobodyElsesOverAPlainBase(t *testing.T) {
	for _, age := range []time.Duration{0, time.Hour} {
		play(t, tripkit.Config{Identity: "ann"}, sayWhose, func(s *scene) {
			s.stack = s.kit.Wrap(following(s.base, "Authorization: ann"))
			s.get("/me")
			time.Sleep(age)
			above := newKit(s.T, tripkit.Config{})
			s.stack = above.Wrap(s.kit.Wrap(s.base))
			s.get("/me")
			s.stack = above.Wrap(s.base)
			page, _ := s.get("/me")
			testkit.Equal(s, "the anonymous page after "+age.String(), page.Text, "of ")
		})
	}
}

func TestAJoinedFetchDoesNotVouchForAnotherBase(t *testing.T) {
	play(t, tripkit.Config{Identity: "ann"}, sayWhose, func(s *scene) {
		above := newKit(s.T, tripkit.Config{})
		testkit.Fetch(s, above.Wrap(s.base), testkit.Get(s.Context(), "http://site.test/me"))
		ann := above.Wrap(s.kit.Wrap(following(s.base, "Authorization: ann")))
		var leader sync.WaitGroup
		leader.Go(func() { s.get("/public") })
		synctest.Wait()
		testkit.Fetch(s, ann, testkit.Get(s.Context(), "http://site.test/public"))
		leader.Wait()
		testkit.Equal(s, "her page", testkit.Fetch(s, ann, testkit.Get(s.Context(), "http://site.test/me")).Text, "of ann")
	})
}

func TestAnAnswerThatNeverMetTheBaseDoesNotVouchForIt(t *testing.T) {
	for name, local := range map[string]func(*scene) *http.Request{
		"only-if-cached": func(s *scene) *http.Request {
			return testkit.Get(s.Context(), "http://site.test/absent", "Cache-Control: only-if-cached")
		},
		"offline": func(s *scene) *http.Request {
			return testkit.Get(cache.WithMode(s.Context(), cache.Offline), "http://site.test/stored")
		},
	} {
		play(t, tripkit.Config{}, sayWhose, func(s *scene) {
			s.get("/stored")
			above := testkit.Must(dedupe.NewCoalescer(dedupe.CoalescerConfig{}))
			s.stack = above.Wrap(s.stack)
			ann := above.Wrap(s.kit.Wrap(following(s.base, "Authorization: ann")))
			testkit.Fetch(s, ann, local(s))
			var anonymous sync.WaitGroup
			defer anonymous.Wait()
			anonymous.Go(func() { s.get("/me") })
			synctest.Wait()
			testkit.Equal(s, "page after "+name, testkit.Fetch(s, ann, testkit.Get(s.Context(), "http://site.test/me")).Text, "of ann")
		})
	}
}

func TestADeleteReachesTheFetchOfAnOpaqueURL(t *testing.T) {
	play(t, tripkit.Config{}, sayWhose, func(s *scene) {
		req := testkit.Get(s.Context(), "http://site.test")
		req.URL.Opaque = "/a%2Fb"
		var early sync.WaitGroup
		early.Go(func() { testkit.Fetch(s, s.stack, req) })
		synctest.Wait()
		testkit.Equal(s, "Delete", s.kit.Cache().Delete(s.Context(), "http://site.test/a%2Fb"), nil)
		testkit.Fetch(s, s.stack, req)
		early.Wait()
		s.expect(2, time.Second)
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
