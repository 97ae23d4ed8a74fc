package redisstore_test

import (
	"context"
	"errors"
	"math"
	"net/http"
	"sync"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"tripkit.example/tripkit/contrib/redisstore"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
)

// Slots are an hour apart, so that the time a test takes does not show.
var hourly = rate.Every(time.Hour)

func testLimiter(t *testing.T, open func(*testing.T) *redisstore.Limiter) {
	reserve := func(t *testing.T, turn ratelimit.Turn) ratelimit.Booking {
		booking, err := open(t).Reserve(t.Context(), turn)
		if err != nil {
			t.Error(err)
		}
		booking.Wait = booking.Wait.Round(time.Hour)
		return booking
	}
	t.Run("workers get a burst and then a slot each", func(t *testing.T) {
		slots := make(chan time.Duration, 20)
		var workers sync.WaitGroup
		for i := range cap(slots) {
			workers.Go(func() {
				slots <- reserve(t, ratelimit.Turn{Account: string(rune('a' + i)), Rate: hourly, Burst: 3}).Wait
			})
		}
		workers.Wait()
		taken := map[time.Duration]int{}
		for range cap(slots) {
			taken[<-slots]++
		}
		if taken[0] != 3 || len(taken) != 18 || taken[17*time.Hour] != 1 {
			t.Errorf("got the slots %v", taken)
		}
		testkit.Equal(t, "another key", reserve(t, ratelimit.Turn{Key: "}", Rate: hourly, Burst: 1}), ratelimit.Booking{})
	})
	t.Run("a pause holds one account, books nothing and is never shortened", func(t *testing.T) {
		for _, length := range []time.Duration{time.Hour, 5 * time.Hour, 1} {
			dbtest.Check(t, open(t).Pause(t.Context(), "host", "", length))
		}
		for _, limit := range []rate.Limit{hourly, rate.Inf} {
			got := reserve(t, ratelimit.Turn{Key: "host", Rate: limit, Burst: 1})
			testkit.Equal(t, "the booking", got, ratelimit.Booking{Wait: 5 * time.Hour, Paused: true})
		}
		testkit.Equal(t, "another account", reserve(t, ratelimit.Turn{Key: "host", Account: "ab", Rate: hourly, Burst: 1}), ratelimit.Booking{})
	})
	t.Run("extreme rates", func(t *testing.T) {
		for _, limit := range []rate.Limit{rate.Inf, rate.Limit(math.Inf(1)), 1e300, 1e300} {
			testkit.Equal(t, "the booking", reserve(t, ratelimit.Turn{Rate: limit, Burst: math.MaxInt}), ratelimit.Booking{})
		}
		tiny := ratelimit.Turn{Key: "tiny", Rate: 1e-300, Burst: 1}
		if first, second := reserve(t, tiny), reserve(t, tiny); first.Wait != 0 || second.Paused || second.Wait < 1e5*time.Hour {
			t.Errorf("got %v and %v", first, second)
		}
	})
}

func TestRequestsThatCannotWaitDoNotPushTheFleetBack(t *testing.T) {
	t.Parallel()
	_, client := start(t)
	shared := testkit.Must(redisstore.NewLimiter(client, redisstore.LimiterConfig{Timeout: time.Minute}))
	turn := ratelimit.Turn{Key: "site.test", Rate: hourly, Burst: 1}
	testkit.Must(shared.Reserve(t.Context(), turn)) // as another worker would
	stack := testkit.Must(ratelimit.New(ratelimit.Config{Rate: hourly, Shared: shared, SharedTimeout: time.Minute})).Wrap(testkit.Serve(t, testkit.HTTP1, http.NotFound))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	for range 20 {
		_, err := testkit.Try(stack, testkit.Get(ctx, "http://site.test/"))
		testkit.Equal(t, "refused", errors.Is(err, context.DeadlineExceeded), true)
	}
	testkit.Equal(t, "the next free slot", testkit.Must(shared.Reserve(t.Context(), turn)).Wait.Round(time.Hour), 2*time.Hour)
}

func TestLimiterRefillsAndItsKeysExpire(t *testing.T) {
	t.Parallel()
	_, client := start(t)
	limiter := testkit.Must(redisstore.NewLimiter(client, redisstore.LimiterConfig{Timeout: time.Minute}))
	for range 3 {
		booking := testkit.Must(limiter.Reserve(t.Context(), ratelimit.Turn{Key: "host", Rate: 100, Burst: 1}))
		testkit.Equal(t, "the booking after a rest", booking, ratelimit.Booking{})
		time.Sleep(15 * time.Millisecond)
	}
	dbtest.Check(t, limiter.Pause(t.Context(), "host", "", 10*time.Millisecond))
	dbtest.Eventually(t, func() error {
		if len(keys(t, client)) > 0 {
			return errors.New("keys are left")
		}
		return nil
	})
}
