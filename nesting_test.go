package tripkit_test

import (
	"context"
	"net/http"
	"strconv"
	"testing"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/transport"
)

// nest puts the Kit above itself, with a stranger's layer in between.
func (s *scene) nest(between func(req *http.Request)) {
	inner := following(s.stack)
	s.stack = s.kit.Wrap(transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		req = req.Clone(req.Context())
		between(req)
		return inner.RoundTrip(req)
	}))
}

func addQuery(req *http.Request) { req.URL.RawQuery = "version=2" }

func cacheable(_ int64, w http.ResponseWriter, _ *http.Request) { reply(w, 200, "page", fresh) }

func TestAKitThatIsInAChainTwiceActsOnce(t *testing.T) {
	for name, config := range map[string]tripkit.Config{
		"defaults": {},
		"limits":   {RateLimit: ratelimit.Config{Rate: 1, MaxInFlight: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, config, cacheable, func(s *scene) {
				s.nest(addQuery)
				for i := range 6 {
					page, _ := s.get("/" + strconv.Itoa(i%3))
					testkit.Equal(s, "body", page.Text, "page")
				}
				s.expect(3, time.Duration(config.RateLimit.Rate)*2*time.Second)
				testkit.Equal(s, "misses", s.kit.Counters().Misses, 3)
			})
		})
	}
	t.Run("attempts", func(t *testing.T) {
		play(t, tripkit.Config{}, func(_ int64, w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/" {
				reply(w, 302, "", "Location: /down")
			} else {
				reply(w, 503, "")
			}
		}, func(s *scene) {
			s.nest(addQuery)
			s.get("/")
			testkit.Equal(s, "attempts of two hops each", s.requests.Load(), 8)
		})
	})
	t.Run("guard", func(t *testing.T) {
		play(t, tripkit.Config{}, cacheable, func(s *scene) {
			s.kit = newKit(s.T, tripkit.Config{Guard: dedupe.GuardConfig{Set: dedupe.NewMemorySet()}})
			s.stack = s.kit.Wrap(s.base)
			s.nest(addQuery)
			s.get("/a")
			s.get("/b")
			s.expect(2, 0)
		})
	})
}

func TestALayerInBetweenThatDropsTheContextCausesNoHang(t *testing.T) {
	play(t, tripkit.Config{}, cacheable, func(s *scene) {
		s.nest(func(req *http.Request) { *req = *req.WithContext(s.Context()) })
		for i := range 3 {
			s.get("/" + strconv.Itoa(i))
		}
		s.expect(3, 0)
	})
}

func TestOtherRequestsWithTheSameContextStillMeetTheKit(t *testing.T) {
	play(t, tripkit.Config{Identity: "me"}, cacheable, func(s *scene) {
		inner := s.stack
		outcomeOf := func(ctx context.Context, path string) transport.CacheOutcome {
			return transport.ReportOf(testkit.Fetch(s, inner, testkit.Get(ctx, "http://site.test"+path)).Response).Cache
		}
		s.get("/robots.txt")
		s.nest(func(req *http.Request) {
			testkit.Equal(s, "on the way", outcomeOf(req.Context(), "/robots.txt"), transport.CacheHit)
		})
		page, _ := s.get("/page")
		testkit.Equal(s, "afterwards", outcomeOf(page.Request.Context(), "/page"), transport.CacheHit)
		s.expect(2, 0)
	})
}
