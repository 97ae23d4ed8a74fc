package outage_test

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/internal/outage"
	"tripkit.example/tripkit/internal/testkit"
)

var endpoint = &outage.Endpoint{Name: "db", Timeout: time.Second}

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func answer(context.Context) error { return nil }

func TestACallEndsInTimeEvenIfTheDriverDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		deaf := &outage.Endpoint{Name: "db", Timeout: time.Second, IgnoresContext: true}
		stuck, began := func(context.Context) error { <-t.Context().Done(); return nil }, time.Now()
		err := deaf.Do(t.Context(), stuck)
		testkit.Equal(t, "the error", err.Error(), "db: no answer within 1s")
		testkit.Equal(t, "a timeout", os.IsTimeout(err), true)
		testkit.Equal(t, "like the caller's own deadline", errors.Is(err, context.DeadlineExceeded), false)

		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, cancel)
		testkit.Equal(t, "cancelled", errors.Is(deaf.Do(ctx, stuck), context.Canceled), true)
		testkit.Equal(t, "the time taken", time.Since(began), time.Second+time.Millisecond)
	})
}

// run makes a call every 10 ms for a minute, and counts those that waited out their time.
func run(t *testing.T, breaker *outage.Breaker, patience time.Duration, call func(context.Context) error) (timeouts int) {
	for end := time.Now().Add(time.Minute); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		if breaker.Allow(ctx) == nil {
			if err := endpoint.Do(ctx, call); err != nil {
				breaker.Failed(err)
				timeouts++
			}
		}
		cancel()
	}
	time.Sleep(endpoint.Timeout) // for the last probe
	return timeouts
}

func TestOnlyOneCallWaitsOutAnOutageAndTheFirstAfterItPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var up atomic.Bool
		var probes atomic.Int64
		breaker := outage.NewBreaker(endpoint, func(ctx context.Context) error {
			if probes.Add(1); up.Load() {
				return nil
			}
			return hang(ctx)
		})
		testkit.Equal(t, "timeouts", run(t, breaker, time.Hour, hang), 1)
		up.Store(true)
		before := probes.Load()
		time.Sleep(time.Hour)
		testkit.Equal(t, "probes while idle", probes.Load(), before)
		testkit.Equal(t, "the refusal", breaker.Allow(t.Context()), nil)
	})
}

func TestImpatientCallersStillOpenTheBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// The probe starts when the first caller gives up, and times out during the third.
		testkit.Equal(t, "timeouts", run(t, outage.NewBreaker(endpoint, hang), 600*time.Millisecond, hang), 3)
	})
}

func TestADatabaseThatAnswersOnlyProbesIsTriedEverLessOften(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		testkit.Equal(t, "timeouts in a minute", run(t, outage.NewBreaker(endpoint, answer), time.Hour, hang), 11)
	})
}

func TestAnErrorOfOneCallLeavesTheBreakerClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		breaker := outage.NewBreaker(endpoint, answer)
		breaker.Failed(errors.New("out of memory"))
		testkit.Equal(t, "the refusal during the probe", breaker.Allow(t.Context()), nil)
		synctest.Wait()
		testkit.Equal(t, "the refusal after it", breaker.Allow(t.Context()), nil)
	})
}
