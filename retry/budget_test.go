package retry_test

import (
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

// crowd sends requests from workers through the default policy.
func crowd(s *scene, workers, requests int, answer http.HandlerFunc) (attempts, succeeded int64) {
	var arrived, good, sent atomic.Int64
	stack := testkit.Must(retry.New(retry.Config{})).Wrap(testkit.Serve(s, s.protocol, func(w http.ResponseWriter, r *http.Request) {
		arrived.Add(1)
		answer(w, r)
	}))
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for sent.Add(1) <= int64(requests) {
				if got, err := testkit.Try(stack, testkit.Get(s.Context(), page)); err == nil && got.StatusCode == http.StatusOK {
					good.Add(1)
				}
			}
		})
	}
	group.Wait()
	return arrived.Load(), good.Load()
}

func TestAnOutageIsNotMultiplied(t *testing.T) {
	play(t, func(s *scene) {
		for _, workers := range []int{1, 8, 200} {
			attempts, _ := crowd(s, workers, 1000, status(503))
			if s.Logf("%d workers: %d attempts", workers, attempts); attempts > 1300 {
				s.Fail()
			}
		}
	})
}

func TestRandomFailuresStillHeal(t *testing.T) {
	const requests = 5000
	play(t, func(s *scene) {
		var mu sync.Mutex
		random := rand.New(rand.NewPCG(4, 2))
		_, succeeded := crowd(s, 8, requests, func(w http.ResponseWriter, _ *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			if random.IntN(10) == 0 {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		})
		if s.Logf("%d of %d succeeded", succeeded, requests); succeeded < requests*0.998 {
			s.Fail()
		}
	})
}

func TestWhoStillGetsAttemptsOnceTheBudgetIsSpent(t *testing.T) {
	play(t, func(s *scene) {
		s.set(retry.Config{Budget: 3}, func(w http.ResponseWriter, r *http.Request) {
			w.Header()["Retry-After"] = r.Header["X-Wait"]
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		attempts := func(url string, lines ...string) int {
			return transport.ReportOf(s.send(testkit.Get(s.Context(), url, lines...)).Response).Attempts
		}
		testkit.Equal(s, "the first request", attempts(page), 4)
		testkit.Equal(s, "the next", attempts(page), 1)
		s.wantGaveUp("budget spent")
		testkit.Equal(s, "the same host, spelled otherwise", attempts("http://A.test:80/"), 1)
		testkit.Equal(s, "one that is told to wait", attempts(page, "X-Wait: 1"), 4)
		testkit.Equal(s, "another host", attempts("http://b.test/"), 4)
		for range 10 {
			time.Sleep(30 * time.Second)
			testkit.Equal(s, "a client with little traffic", attempts(page), 4)
		}
	})
}
