package ratelimit_test

import (
	"flag"
	"fmt"
	"math"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
)

var fullTable = flag.Bool("table", false, "simulate every limit, up to 2,000 a second")

// A policy is a server's way of limiting. It returns 0 to accept a request, or else
// the time until it would.
type policy func(limit float64, now time.Time) time.Duration

// tokenBucket holds the given number of seconds' worth of tokens, and at least two.
func tokenBucket(depth float64) func() policy {
	return func() policy {
		bucket := rate.NewLimiter(rate.Inf, 1)
		return func(limit float64, now time.Time) time.Duration {
			if bucket.Limit() != rate.Limit(limit) {
				bucket = rate.NewLimiter(rate.Limit(limit), max(int(limit*depth), 2))
			}
			if bucket.AllowN(now, 1) {
				return 0
			}
			return time.Duration(float64(time.Second) / limit)
		}
	}
}

func fixedWindow(length time.Duration) func() policy {
	return func() policy {
		var end time.Time
		var used float64
		return func(limit float64, now time.Time) time.Duration {
			if !now.Before(end) {
				end, used = now.Truncate(length).Add(length), 0
			}
			if used++; used <= limit*length.Seconds() {
				return 0
			}
			return end.Sub(now)
		}
	}
}

var policies = []struct {
	name string
	new  func() policy
}{
	{"bucket of 0.1 s", tokenBucket(0.1)},
	{"bucket of 1 s", tokenBucket(1)},
	{"window of 1 s", fixedWindow(time.Second)},
	{"window of 10 s", fixedWindow(10 * time.Second)},
}

// A trial is 8 workers with no rate set, against a server whose limit they do not know.
type trial struct {
	policy     policy
	limit      float64
	retryAfter bool
	// The limit is multiplied by rise at riseAt, and the counts begin there.
	rise   float64
	riseAt time.Duration
}

const trialLength = time.Minute

// run returns the share of the limit that was used, and the number of refusals.
func (tr trial) run(t *testing.T) (used float64, refusals int) {
	var mu sync.Mutex
	var accepted, refused float64
	synctest.Test(t, func(t *testing.T) {
		from := time.Now().Add(tr.riseAt)
		base := origin(func(*http.Request) (int, []string) {
			defer time.Sleep(ms) // the answer's way back
			mu.Lock()
			defer mu.Unlock()
			limit, counted := tr.limit, 0.0
			if !time.Now().Before(from) {
				limit, counted = limit*tr.rise, 1
			}
			wait := tr.policy(limit, time.Now())
			if wait == 0 {
				accepted += counted
				return http.StatusOK, nil
			}
			if refused += counted; !tr.retryAfter {
				return http.StatusTooManyRequests, nil
			}
			return http.StatusTooManyRequests, []string{fmt.Sprint("Retry-After: ", math.Ceil(wait.Seconds()))}
		})
		work(t, testkit.Must(ratelimit.New(ratelimit.Config{})).Wrap(base), 8, tr.riseAt+trialLength)
	})
	return accepted / (tr.limit * tr.rise * trialLength.Seconds()), int(refused)
}

// eachTrial runs every policy at every limit, and wants at least a share of it used.
func eachTrial(t *testing.T, limits []float64, template trial, leastUsed float64) {
	if !*fullTable {
		limits = limits[:3]
	}
	for _, policy := range policies {
		for _, template.retryAfter = range []bool{true, false} {
			for _, template.limit = range limits {
				t.Run(fmt.Sprintf("%s,RetryAfter=%v,%v a second", policy.name, template.retryAfter, template.limit), func(t *testing.T) {
					template.policy = policy.new()
					used, refused := template.run(t)
					t.Logf("used %.0f%% of the limit, with %d refusals", 100*used, refused)
					if used < leastUsed || refused > mostRefused {
						t.Fail()
					}
				})
			}
		}
	}
}

// mostRefused holds whatever the limit, since each burst of refusals is one signal.
const mostRefused = 120

func TestFindsAnUnknownLimit(t *testing.T) {
	eachTrial(t, []float64{1, 10, 50, 300, 2000}, trial{rise: 1}, 0.75)
}

func TestFollowsALimitThatRises(t *testing.T) {
	eachTrial(t, []float64{1, 10, 25, 500}, trial{rise: 4, riseAt: trialLength}, 0.55)
}
