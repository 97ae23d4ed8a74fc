package ratelimit_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/transport"
)

func TestA429HoldsTheQueueWhichResumesPaced(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{Rate: 10}, func(n int, w http.ResponseWriter, _ *http.Request) {
			if n == 1 {
				time.Sleep(50 * ms)
				testkit.Answer(w, http.StatusTooManyRequests, "Retry-After: 2")
			}
		})
		wait := s.queue(s.Context(), times(20, "a.test/")...)
		time.Sleep(time.Second)
		s.get("b.test/")
		wait()
		s.wantSeen("b.test/", "[1s]")
		at := s.seen("a.test/")
		testkit.Equal(s, "the first after the pause", at[1], 2050*ms)
		for i := 2; i < len(at); i++ {
			if gap := at[i] - at[i-1]; gap <= 100*ms {
				s.Errorf("the rate was not lowered: a gap of %v", gap)
			}
		}
	})
}

func TestTheRateRecoversAndNeverPassesTheSetting(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{Rate: 10}, first(http.StatusTooManyRequests, "Retry-After: 1"))
		work(s.T, s.stack, 4, time.Minute)
		at := s.seen("")
		for i := 1; i < len(at); i++ {
			if gap := at[i] - at[i-1]; gap < 100*ms || i == len(at)-1 && gap > 100*ms {
				s.Errorf("a gap of %v at %v", gap, at[i])
			}
		}
	})
}

func TestQuickErrorsNeverRaiseTheRate(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{Rate: 10}, func(n int, w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(map[bool]int{true: http.StatusTooManyRequests, false: http.StatusBadGateway}[n == 1])
		})
		work(s.T, s.stack, 4, time.Minute)
		at := s.seen("")
		testkit.Equal(s, "the last gap", at[len(at)-1]-at[len(at)-2], at[2]-at[1])
	})
}

func TestABurstOf429sIsOneSignal(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{Rate: 100, Burst: 50}, func(n int, w http.ResponseWriter, _ *http.Request) {
			if n <= 50 {
				time.Sleep(10 * ms)
				testkit.Answer(w, http.StatusTooManyRequests, "Retry-After: 1")
			}
		})
		s.all(times(50, "a.test/")...)
		s.all(times(2, "a.test/")...)
		testkit.Equal(s, "the next two, at half the rate", fmt.Sprint(s.seen("")[50:]), "[1.01s 1.03s]")
		testkit.Equal(s, "pauses", len(s.events.Of(transport.EventPaused)), 1)
	})
}

func TestAPauseIsOneAccountsAlone(t *testing.T) {
	for _, field := range []string{"Authorization", "X-Api-Key"} {
		play(t, func(s *scene) {
			s.set(ratelimit.Config{}, first(http.StatusTooManyRequests, "Retry-After: 5"))
			s.get("a.test/", field+": ann", "Cookie: a=1")
			s.get("a.test/bob", field+": bob")
			s.get("a.test/nobody")
			s.get("a.test/ann", field+": ann", "Cookie: a=2")
			s.wantSeen("", "[0s 0s 0s 5s]")
		})
	}
}

func TestAPauseOutlastsTheSweepOfItsNeighbours(t *testing.T) {
	for _, paused := range []string{"ann", "bob"} { // the host's first account, and a later one
		synctest.Test(t, func(t *testing.T) {
			stack := testkit.Must(ratelimit.New(ratelimit.Config{})).Wrap(origin(func(r *http.Request) (int, []string) {
				if r.Header.Get("Authorization") == paused {
					return http.StatusTooManyRequests, []string{"Retry-After: 7200"}
				}
				return http.StatusOK, nil
			}))
			for _, later := range []bool{false, true} {
				for _, user := range []string{"ann", "bob"} {
					_, err := stack.RoundTrip(testkit.Get(t.Context(), "http://a.test/", "Authorization: "+user))
					if later && user == paused {
						testkit.Equal(t, "the rest of the pause", wantRefusal(t, err).Wait, time.Hour)
					} else {
						testkit.Equal(t, "the error for "+user, err, nil)
					}
				}
				time.Sleep(time.Hour)
			}
		})
	}
}

func TestClientsWhoseBasesAddCredentialsAreAccountsOfTheirOwn(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{}, first(http.StatusTooManyRequests, "Retry-After: 5"))
		clientOf := func(token string) http.RoundTripper {
			return s.layer.Wrap(transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
				req = req.Clone(req.Context())
				req.Header.Set("Authorization", token)
				return s.base.RoundTrip(req)
			}))
		}
		ann, bob := clientOf("ann"), clientOf("bob")
		for _, client := range []http.RoundTripper{ann, bob, ann} {
			testkit.Fetch(s, client, testkit.Get(s.Context(), "http://a.test/"))
		}
		s.wantSeen("", "[0s 0s 5s]")
	})
}

func TestWhichAnswersAskForAPause(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		body   string
		lines  []string
		want   string
	}{
		"a 403 with Retry-After": {403, "", []string{"Retry-After: 3"}, "3s"},
		"a 403 out of quota":     {403, "", []string{"X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 4"}, "4.05s"},
		"a secondary limit":      {403, "You have exceeded a Secondary Rate Limit", nil, "1m0s"},
		"a plain 403":            {403, "Forbidden", nil, "0s"},
		"a 200 with Retry-After": {200, "", []string{"Retry-After: 3"}, "0s"},
		"a 404 with Retry-After": {404, "", []string{"Retry-After: 3"}, "0s"},
		"one 503":                {503, "", []string{"Retry-After: 3"}, "0s"},
		"a bare 429":             {429, "", nil, "1s"},
		"a negative wait":        {429, "", []string{"Retry-After: -3"}, "1s"},
		"a wait of nothing":      {429, "", []string{"Retry-After: 0"}, "1s"},
		"nonsense":               {429, "", []string{"Retry-After: NaN"}, "1s"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *scene) {
				s.set(ratelimit.Config{}, func(_ int, w http.ResponseWriter, _ *http.Request) {
					testkit.Answer(w, c.status, c.lines...)
					io.WriteString(w, c.body)
				})
				testkit.Equal(s, "the body", s.get("a.test/").Text, c.body)
				s.get("a.test/next")
				s.wantSeen("a.test/next", "["+c.want+"]")
			})
		})
	}
}

func TestItTakesThreeOverloadsInARowToPause(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{}, func(n int, w http.ResponseWriter, _ *http.Request) {
			if n != 3 {
				testkit.Answer(w, http.StatusServiceUnavailable, "Retry-After: 30")
			}
		})
		for range 7 {
			s.get("a.test/")
		}
		s.wantSeen("", "[0s 0s 0s 0s 0s 0s 30s]")
	})
}

func TestALongPauseIsAnErrorAtOnceAndEndsWithinADay(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{Rate: 1}, func(n int, w http.ResponseWriter, _ *http.Request) {
			if time.Sleep(ms); n == 1 {
				testkit.Answer(w, http.StatusTooManyRequests, "Retry-After: 9223372037")
			}
		})
		errs := s.queue(s.Context(), times(3, "a.test/")...)()
		for _, err := range append(errs[1:], s.try(s.Context(), "a.test/")) {
			testkit.Equal(s, "the wait", wantRefusal(s, err).Wait, 24*time.Hour)
			testkit.Equal(s, "it is a timeout", errors.Is(err, context.DeadlineExceeded), false)
		}
		testkit.Equal(s, "a patient caller's error", s.try(ratelimit.WithMaxWait(s.Context(), 25*time.Hour), "a.test/"), nil)
		s.wantSeen("", "[0s 24h0m0.001s]")
	})
}
