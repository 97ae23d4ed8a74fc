package ratelimit_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/transport"
)

func TestEachHostIsPacedAndWaitersGoInOrder(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{Rate: 10}, nil)
		s.all("a.test/0", "a.test/1", "b.test/", "A.test:80/2", "a.test/3")
		for url, want := range map[string]string{"a.test/0": "[0s]", "a.test/1": "[100ms]", "A.test:80/2": "[200ms]", "a.test/3": "[300ms]", "b.test/": "[0s]"} {
			s.wantSeen(url, want)
		}
		testkit.Equal(s, "the wait in the Report", transport.ReportOf(s.get("a.test/").Response).Waited, 100*ms)
	})
}

func TestRulesBurstsKeysAndTheOverallRate(t *testing.T) {
	for name, c := range map[string]struct {
		config ratelimit.Config
		urls   []string
		want   string
	}{
		"no rate":      {ratelimit.Config{}, times(3, "a.test/"), "[0s 0s 0s]"},
		"a burst":      {ratelimit.Config{Rate: 1, Burst: 2}, times(3, "a.test/"), "[0s 0s 1s]"},
		"a long burst": {ratelimit.Config{Rate: 1, Burst: 5}, times(7, "a.test/"), "[0s 0s 0s 0s 0s 1s 2s]"},
		"a rule":       {ratelimit.Config{Rate: 1, Hosts: []ratelimit.Rule{{Pattern: "*.A.test", Rate: 2}}}, times(2, "x.a.test:81/"), "[0s 500ms]"},
		"another's":    {ratelimit.Config{Rate: 1, Hosts: []ratelimit.Rule{{Pattern: "*.a.test", Rate: 2}}}, times(2, "xa.test/"), "[0s 1s]"},
		"exempt":       {ratelimit.Config{Rate: 1, Hosts: []ratelimit.Rule{{Pattern: "a.test", Rate: rate.Inf}}}, times(2, "a.test/"), "[0s 0s]"},
		"a key":        {ratelimit.Config{Rate: 1, Key: func(r *http.Request) string { return r.URL.Path }}, []string{"a.test/x", "a.test/y", "b.test/x"}, "[0s 0s 1s]"},
		"overall":      {ratelimit.Config{OverallRate: 4}, []string{"a.test/", "b.test/", "c.test/"}, "[0s 250ms 500ms]"},
		"both in one":  {ratelimit.Config{Rate: 1, OverallRate: 4}, []string{"a.test/", "a.test/", "b.test/"}, "[0s 250ms 1s]"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(s *scene) {
				s.set(c.config, nil)
				s.all(c.urls...)
				s.wantSeen("", c.want)
			})
		})
	}
}

func TestARequestIsInFlightUntilItsBodyEnds(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{MaxInFlight: 2}, func(_ int, w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "body") })
		ctx, cancel := context.WithCancel(s.Context())
		open := func(ctx context.Context) io.ReadCloser {
			return testkit.Must(s.stack.RoundTrip(testkit.Get(ctx, "http://a.test/"))).Body
		}
		read, closed := open(s.Context()), open(s.Context())
		time.AfterFunc(time.Second, func() { io.Copy(io.Discard, read) })
		time.AfterFunc(2*time.Second, func() { closed.Close() })
		time.AfterFunc(3*time.Second, cancel)
		for _, ctx := range []context.Context{ctx, s.Context(), s.Context()} {
			defer open(ctx).Close()
		}
		s.wantSeen("", "[0s 0s 1s 2s 3s]")
	})
}

func TestCancelledWaitersCostNothing(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{Rate: 1}, nil)
		s.get("a.test/")
		ctx, cancel := context.WithCancel(s.Context())
		wait := s.queue(ctx, times(100, "a.test/")...)
		cancel()
		testkit.Equal(s, "their errors", slices.ContainsFunc(wait(), func(err error) bool { return !errors.Is(err, context.Canceled) }), false)
		s.get("a.test/")
		s.wantSeen("", "[0s 1s]")
	})
}

func TestAWaitPastTheDeadlineIsRefusedAtOnce(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{Rate: 0.1}, nil)
		s.get("a.test/")
		ctx, cancel := context.WithTimeout(s.Context(), 15*time.Second)
		defer cancel()
		second := s.queue(ctx, "a.test/")
		err := s.try(ctx, "a.test/")
		testkit.Equal(s, "when to come back", wantRefusal(s, err).RetryAt.Sub(s.start), 20*time.Second)
		testkit.Equal(s, "it is a timeout", errors.Is(err, context.DeadlineExceeded) && wantRefusal(s, err).Timeout(), true)
		testkit.Equal(s, "the time taken", time.Since(s.start), 0)
		testkit.Equal(s, "the one that fits", second()[0], nil)
	})
}

func TestANewRateReachesThoseWhoWait(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{Rate: 0.001}, nil)
		wait := s.queue(s.Context(), times(5, "a.test/")...)
		testkit.Equal(s, "SetRate", s.layer.SetRate(1), nil)
		synctest.Sleep(2 * time.Second)
		testkit.Equal(s, "a rate of 0 is refused", s.layer.SetRate(0) != nil && s.layer.SetOverallRate(0) != nil, true)
		testkit.Equal(s, "SetRule", s.layer.SetRule(ratelimit.Rule{Pattern: "a.test", Rate: 0.1}), nil)
		wait()
		s.wantSeen("", "[0s 1s 2s 12s 22s]")
	})
}

func TestABadConfigNamesItsField(t *testing.T) {
	for field, config := range map[string]ratelimit.Config{
		"Config.Rate": {Rate: rate.Limit(math.NaN())}, "Config.Burst": {Burst: -1}, "Config.MaxInFlight": {MaxInFlight: -1},
		"OverallRate": {OverallRate: -1}, "MaxWait": {MaxWait: -1}, "SharedTimeout": {SharedTimeout: -1},
		"Hosts[0].Pattern": {Hosts: []ratelimit.Rule{{Pattern: "https://a.test/"}}}, "Hosts[0].Rate": {Hosts: []ratelimit.Rule{{Pattern: "*", Rate: -1}}},
	} {
		if _, err := ratelimit.New(config); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: %v", field, err)
		}
	}
}

func TestIdleHostsAreForgottenAndPausedOnesKept(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	synctest.Test(t, func(t *testing.T) {
		stack := testkit.Must(ratelimit.New(ratelimit.Config{Rate: 1})).Wrap(origin(func(r *http.Request) (int, []string) {
			if r.Host == "paused.test" {
				return http.StatusTooManyRequests, []string{"Retry-After: 7200"}
			}
			return http.StatusOK, nil
		}))
		empty := heap()
		testkit.Fetch(t, stack, testkit.Get(t.Context(), "http://paused.test/"))
		for i := range 20_000 {
			testkit.Must(stack.RoundTrip(testkit.Get(t.Context(), fmt.Sprintf("http://h%d.test/", i))))
		}
		full := heap() - empty
		time.Sleep(time.Hour)
		_, err := stack.RoundTrip(testkit.Get(t.Context(), "http://paused.test/"))
		testkit.Equal(t, "the rest of the pause", wantRefusal(t, err).Wait, time.Hour)
		if left := heap() - empty; left > full/10 {
			t.Errorf("%d of %d bytes are still held", left, full)
		}
		runtime.KeepAlive(stack)
	})
}

func TestRatesAreKeptInVirtualTime(t *testing.T) {
	for _, limit := range []float64{1, 10, 1000, 5000} {
		synctest.Test(t, func(t *testing.T) {
			if share, busiest := measureRate(t, limit, 3*time.Second); share < 0.95 || busiest > 1 {
				t.Errorf("at %v a second: %.3f of the rate, and %.3f in the busiest second", limit, share, busiest)
			}
		})
	}
}

func TestAFirstOverallRateReachesThoseWhoWait(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{Rate: 1}, nil)
		wait := s.queue(s.Context(), "a.test/", "b.test/", "a.test/", "b.test/")
		testkit.Equal(s, "error", s.layer.SetOverallRate(0.1), nil)
		wait()
		at := s.seen("")
		testkit.Equal(s, "the waiters went 10 s apart", at[3]-at[2] >= 10*time.Second, true)
	})
}

func TestALoweredRateRefusesThoseWhoWouldMissTheirDeadline(t *testing.T) {
	play(t, func(s *scene) {
		s.set(ratelimit.Config{Rate: 1}, nil)
		ctx, cancel := context.WithTimeout(s.Context(), 30*time.Second)
		defer cancel()
		wait := s.queue(ctx, times(2, "a.test/")...)
		testkit.Equal(s, "error", s.layer.SetRate(0.01), nil)
		testkit.Equal(s, "for its deadline", wantRefusal(s, wait()[1]).Deadline, true)
		testkit.Equal(s, "time taken", time.Since(s.start), 0)
	})
}

func TestAnUpgradeHoldsItsSlotPastItsContext(t *testing.T) {
	play(t, func(s *scene) {
		s.protocol = testkit.HTTP1
		s.set(ratelimit.Config{MaxInFlight: 1}, first(101, "Connection: Upgrade", "Upgrade: chat"))
		dialling, done := context.WithCancel(s.Context())
		resp := testkit.Must(s.stack.RoundTrip(testkit.Get(dialling, "http://a.test/", "Connection: Upgrade", "Upgrade: chat")))
		done()
		wait := s.queue(s.Context(), "a.test/")
		time.Sleep(time.Second)
		resp.Body.Close()
		wait()
		s.wantSeen("", "[0s 1s]")
	})
}
