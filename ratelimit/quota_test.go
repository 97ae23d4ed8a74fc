package ratelimit_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
)

func TestASpentQuotaIsWaitedOutInEveryDialect(t *testing.T) {
	const fast, slow = "|Date: Sat, 01 Jan 2000 00:10:00 GMT", "|Date: Fri, 31 Dec 1999 23:50:00 GMT" // ours says midnight
	for lines, want := range map[string]string{
		"X-RateLimit-Remaining: 0|X-RateLimit-Reset: 946685402" + fast:                                       "3s",
		"X-RateLimit-Remaining: 0|X-RateLimit-Reset: 946684202" + slow:                                       "3s",
		"X-RateLimit-Remaining: 0|X-RateLimit-Reset: 946684200" + slow:                                       "1s",
		"X-RateLimit-Remaining: 0|X-RateLimit-Reset: 946684100" + slow:                                       "1s",
		"X-RateLimit-Remaining: 0|X-RateLimit-Reset: 946684809.5|X-RateLimit-Reset-After: 1.5":               "1.55s",
		"X-Rate-Limit-Remaining: 0|X-Rate-Limit-Reset: 946684805":                                            "6s",
		"X-Ratelimit-Remaining: 0.0|X-Ratelimit-Reset: 7":                                                    "7.05s",
		"X-Ratelimit-Remaining: 9, 0|X-Ratelimit-Reset: 7":                                                   "7.05s",
		"X-Ratelimit-Remaining-Requests: 0|X-Ratelimit-Reset-Requests: 1m2s":                                 "1m2.05s",
		"Anthropic-Ratelimit-Requests-Remaining: 0|Anthropic-Ratelimit-Requests-Reset: 2000-01-01T00:00:04Z": "5s",
		"RateLimit-Remaining: 0|RateLimit-Reset: 7":                                                          "7.05s",
		"RateLimit: limit=10, remaining=0, reset=7":                                                          "7.05s",
		`RateLimit: "day";r=50;t=3000, "burst";r=0;t=7`:                                                      "7.05s",
		`RateLimit: "day";a=50;w=3000|RateLimit: "burst";a=0;w=7`:                                            "7.05s",
		// What is unknown is never zero.
		"X-Ratelimit-Remaining: 0|X-Ratelimit-Reset: 7|Age: 600": "0s", "X-Ratelimit-Remaining: 0|X-Ratelimit-Reset: 7|Age: 1": "7.05s",
		"X-Ratelimit-Remaining: -1|X-Ratelimit-Reset: 7": "0s", "X-Ratelimit-Remaining: |X-Ratelimit-Reset: 7": "0s",
		"X-Ratelimit-Reset: 7": "0s", "X-Ratelimit-Remaining: 0": "0s", "X-Ratelimit-Remaining: 0|X-Ratelimit-Reset: -7": "0s",
		"X-Ratelimit-Remaining: 0|X-Ratelimit-Reset: 99999999999999999999": "0s", "RateLimit: ;;r=,t": "0s",
	} {
		play(t, func(s *scene) {
			s.set(ratelimit.Config{}, first(http.StatusOK, strings.Split(lines, "|")...))
			s.get("a.test/")
			s.get("a.test/")
			testkit.Equal(s, lines, s.seen("")[1].String(), want)
		})
	}
}

func TestAStalledRequestHoldsTheLastOfAQuotaForAMinute(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{}, func(n int, w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/stall" {
				time.Sleep(time.Hour)
			}
			testkit.Answer(w, http.StatusOK, fmt.Sprint("X-RateLimit-Remaining: ", max(4-n, 0)), "X-RateLimit-Reset: 3000")
		})
		s.get("a.test/")
		wait := s.queue(s.Context(), "a.test/stall")
		s.get("a.test/")
		s.get("a.test/")
		wait()
		s.wantSeen("", "[0s 0s 0s 1m0s]")
	})
}

func TestRequestsFromBeforeTheFirstAnswerCountAgainstItsQuota(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{}, func(n int, w http.ResponseWriter, _ *http.Request) {
			time.Sleep(time.Duration(n) * time.Second)
			testkit.Answer(w, http.StatusOK, fmt.Sprint("X-RateLimit-Remaining: ", max(2-n, 0)), "X-RateLimit-Reset: 90")
		})
		wait := s.queue(s.Context(), times(2, "a.test/")...)
		time.Sleep(1500 * ms)
		s.get("a.test/")
		wait()
		s.wantSeen("", "[0s 0s 1m32.05s]")
	})
}

func TestQuotasAreKeptByResourceAndAccount(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{}, func(_ int, w http.ResponseWriter, r *http.Request) {
			resource, remaining := "core", "100"
			if strings.HasPrefix(r.URL.Path, "/search") {
				resource, remaining = "search", "0"
			}
			testkit.Answer(w, http.StatusOK, "X-RateLimit-Resource: "+resource, "X-RateLimit-Remaining: "+remaining, "X-RateLimit-Reset: 30")
		})
		s.get("a.test/search/code")
		wait := s.queue(s.Context(), "a.test/search/issues")
		s.get("a.test/repos/a")
		s.get("a.test/repos/b")
		s.get("a.test/search/code", "Authorization: another")
		wait()
		s.wantSeen("", "[0s 0s 0s 0s 30.05s]")
	})
}

func TestTheUserCanParseAQuotaAndNameItsResource(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{
			Resource: func(r *http.Request) string { return r.URL.Path },
			ParseQuota: func(resp *http.Response) (ratelimit.Quota, bool) {
				return ratelimit.Quota{Reset: 9 * time.Second}, resp.Header.Get("X-Calls-Left") == "none"
			},
		}, first(http.StatusOK, "X-Calls-Left: none"))
		for _, url := range []string{"a.test/x", "a.test/y", "a.test/x"} {
			s.get(url)
		}
		s.wantSeen("", "[0s 0s 9s]")
	})
}

// The server counts as GitHub does, on a clock that is off, and its answers overtake each other.
func TestEightWorkersSpendEveryWindowAndAreNeverRefused(t *testing.T) {
	const quota, window, windows = 500, time.Minute, 3
	for _, skew := range []time.Duration{0, 10*time.Minute + 300*ms, -10*time.Minute - 900*ms} {
		play(t, func(s *scene) {
			var mu sync.Mutex
			var reset time.Time
			var spent []int
			random := rand.New(rand.NewPCG(7, 7))
			s.set(ratelimit.Config{}, func(_ int, w http.ResponseWriter, _ *http.Request) {
				mu.Lock()
				now := time.Now().Add(skew)
				if !now.Before(reset) {
					reset, spent = now.Add(window), append(spent, 0)
				}
				used := &spent[len(spent)-1]
				*used++
				testkit.Answer(w, http.StatusOK, "Date: "+now.UTC().Format(http.TimeFormat), "X-RateLimit-Resource: core",
					fmt.Sprint("X-RateLimit-Remaining: ", max(quota-*used, 0)), fmt.Sprint("X-RateLimit-Reset: ", reset.Unix()))
				latency := time.Duration(1+random.IntN(80)) * ms
				mu.Unlock()
				time.Sleep(latency)
			})
			work(s.T, s.stack, 8, windows*window-window/2)
			testkit.Equal(s, "requests in each window", fmt.Sprint(spent), "[500 500 500]")
			testkit.Equal(s, "the first quota went at full speed", s.seen("")[quota-1] < 4*time.Second, true)
		})
	}
}

func TestASpentCoreQuotaLeavesAFirstSearchAlone(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{}, func(n int, w http.ResponseWriter, r *http.Request) {
			resource, left := "core", 5-n
			if n > 5 {
				resource, left = r.URL.Path, 30
			}
			testkit.Answer(w, 200, "X-RateLimit-Resource: "+resource, fmt.Sprint("X-RateLimit-Remaining: ", left), "X-RateLimit-Reset: 3600")
		})
		for _, path := range []string{"user", "orgs/o", "users/u", "repos/o/r", "gists", "api/graphql", "search/issues"} {
			s.get("a.test/" + path)
		}
		_ = wantRefusal(s, s.try(s.Context(), "a.test/teams"))
	})
}

func TestFirstSearchesGoOneAtATimeBesideASpentQuota(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{}, func(n int, w http.ResponseWriter, _ *http.Request) {
			time.Sleep(100 * ms)
			status := map[bool]int{false: 200, true: 429}[n > 5]
			testkit.Answer(w, status, "X-RateLimit-Resource: core", fmt.Sprint("X-RateLimit-Remaining: ", max(5-n, 0)), "X-RateLimit-Reset: 3600")
		})
		for _, path := range strings.Split("abcde", "") {
			s.get("a.test/" + path)
		}
		_ = wantRefusal(s, s.queue(s.Context(), times(10, "a.test/search")...)()[9])
		testkit.Equal(s, "searches sent", len(s.seen("a.test/search")), 1)
	})
}
