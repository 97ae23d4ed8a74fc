package retry_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

func TestOnlyStatusesThatCanHealAreRetried(t *testing.T) {
	healing := []int{408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 529}
	play(t, func(s *scene) {
		for _, code := range append([]int{200, 301, 400, 401, 403, 404, 409, 501, 505, 525, 526}, healing...) {
			s.set(retry.Config{}, status(code), fine)
			testkit.Equal(s, http.StatusText(code), transport.ReportOf(s.get().Response).Attempts == 2, slices.Contains(healing, code))
		}
	})
}

func TestGivingUpReturnsTheLastAnswerReadable(t *testing.T) {
	play(t, func(s *scene) {
		s.set(retry.Config{}, status(503), status(502), status(504), saying(500, "the disk is full"))
		last := s.get()
		testkit.Equal(s, "the body", last.Text, "the disk is full")
		testkit.Equal(s, "the report", transport.ReportOf(last.Response), transport.Report{Attempts: 4, GaveUp: true, Waited: 7 * time.Second})
		s.wantArrivals("four failures", "[0s 1s 3s 7s]")
		s.wantGaveUp("no attempts left")
	})
}

func TestTheClassicPolicyIsOneLiteral(t *testing.T) {
	play(t, func(s *scene) {
		s.set(retry.Config{MaxAttempts: 3, BaseDelay: time.Second, NoJitter: true}, status(503))
		s.get()
		s.wantArrivals("it", "[0s 1s 3s]")
	})
}

func TestBackoffIsCappedAndJittered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var events testkit.Events
		layer := testkit.Must(retry.New(retry.Config{MaxAttempts: 100, Observer: events.Observe}))
		testkit.Fetch(t, layer.Wrap(testkit.Serve(t, testkit.HTTP1, status(503))), testkit.Get(t.Context(), page))
		ceiling, distinct := 500*time.Millisecond, map[time.Duration]bool{}
		for _, e := range events.Of(transport.EventRetry) {
			if distinct[e.Wait] = true; e.Wait < ceiling/2 || e.Wait > ceiling {
				t.Errorf("after attempt %d it waited %v, of at most %v", e.Attempt, e.Wait, ceiling)
			}
			ceiling = min(2*ceiling, 30*time.Second)
		}
		testkit.Equal(t, "most of 99 waits differ", len(distinct) > 90, true)
	})
}

func TestRetryAfterInEverySpelling(t *testing.T) {
	const date = "Date: Sun, 06 Nov 2033 08:49:30 GMT" // the server's clock is decades off
	play(t, func(s *scene) {
		for lines, want := range map[string]string{
			"Retry-After: 5": "5s", "Retry-After: 2.0": "2s", "Retry-After: 1.503": "1.503s", "Retry-After: 1m0s": "1m0s",
			"Retry-After: 3|Retry-After: 4": "4s", "Retry-After: 3, 4": "4s", "Retry-After-Ms: 2500|Retry-After: 3": "2.5s",
			"Retry-After: Sun, 06 Nov 2033 08:49:37 GMT|" + date:  "7s",
			"Retry-After: Sunday, 06-Nov-33 08:49:37 GMT|" + date: "7s",
			"Retry-After: Sun Nov  6 08:49:37 2033|" + date:       "7s",
			"Retry-After: 2033-11-06T08:49:37Z|" + date:           "7s",
			"Retry-After: 2014879777|" + date:                     "7s",
			"Retry-After: 2014879777000|" + date:                  "7s",
			// These get the backoff.
			"Retry-After: 0": "1s", "Retry-After: 0.5": "1s", "Retry-After: -5": "1s", "Retry-After: NaN": "1s", "Retry-After: Inf": "1s",
			"Retry-After: 1e9": "1s", "Retry-After: soon": "1s", "Retry-After:": "1s", "Retry-After: Fri, 31 Dec 1999 00:00:00 GMT|" + date: "1s",
		} {
			s.set(retry.Config{}, status(503, strings.Split(lines, "|")...), fine)
			s.get()
			s.wantArrivals(lines, "[0s "+want+"]")
		}
	})
}

func TestAWaitThatIsTooLongReturnsTheAnswerAtOnce(t *testing.T) {
	play(t, func(s *scene) {
		for _, wait := range []string{"121", "3600", "9223372037", strings.Repeat("9", 400)} {
			s.set(retry.Config{}, status(429, "Retry-After: "+wait))
			testkit.Equal(s, "the body", s.get().Text, "429")
			s.wantArrivals(wait, "[0s]")
			s.wantGaveUp("wait exceeds MaxWait")
		}
		s.set(retry.Config{}, status(429, "Retry-After: 6"))
		ctx, cancel := context.WithTimeout(s.Context(), 5*time.Second)
		defer cancel()
		testkit.Equal(s, "the body", s.send(testkit.Get(ctx, page)).Text, "429")
		testkit.Equal(s, "the time taken", time.Since(s.start), 0)
		s.wantGaveUp("wait exceeds deadline")
	})
}

func TestA403IsRetriedOnlyIfItIsARateLimit(t *testing.T) {
	play(t, func(s *scene) {
		for want, answer := range map[string]http.HandlerFunc{
			"[0s 3s]":    status(403, "Retry-After: 3"),
			"[0s 9.05s]": status(403, "X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 9"),
			"[0s 1m0s]":  saying(403, `{"message": "You have exceeded a secondary rate limit."}`),
		} {
			s.set(retry.Config{}, answer, fine)
			s.get()
			s.wantArrivals("a limit", want)
		}
		forbidden := strings.Repeat("Forbidden. ", 2000)
		s.set(retry.Config{}, saying(403, forbidden, "X-RateLimit-Remaining: 5", "X-RateLimit-Reset: 9"), fine)
		testkit.Equal(s, "the body that was looked into", s.get().Text, forbidden)
	})
}

func TestAServersAdviceOutranksItsStatus(t *testing.T) {
	play(t, func(s *scene) {
		s.set(retry.Config{}, status(409, "X-Should-Retry: true"), status(500, "Stripe-Should-Retry: false"), fine)
		testkit.Equal(s, "the answer", s.get().Text, "500")
	})
}

func TestThePolicyCanBeReplacedAndOverridden(t *testing.T) {
	play(t, func(s *scene) {
		s.set(retry.Config{Statuses: []int{404}, Backoff: func(n int) time.Duration { return time.Duration(n) * time.Minute }},
			status(404), status(404), status(503))
		s.get()
		s.wantArrivals("Statuses and Backoff", "[0s 1m0s 3m0s]")

		s.set(retry.Config{Decide: func(a retry.Attempt) bool { return a.Retryable || string(a.Peek(7)) == "captcha" }},
			saying(200, "captcha!"), status(503), saying(200, "the whole page"))
		testkit.Equal(s, "the page that Decide looked into", s.get().Text, "the whole page")

		s.set(retry.Config{MaxAttempts: 9}, status(503))
		s.send(testkit.Get(retry.WithConfig(s.Context(), retry.Config{MaxAttempts: 2, BaseDelay: time.Minute}), page))
		s.wantArrivals("an override", "[0s 1m0s]")
	})
}

func TestABadConfigNamesItsField(t *testing.T) {
	layer := testkit.Must(retry.New(retry.Config{}))
	for field, config := range map[string]retry.Config{
		"MaxAttempts": {MaxAttempts: -1}, "BaseDelay": {BaseDelay: -1}, "MaxDelay": {BaseDelay: 2, MaxDelay: 1}, "MaxWait": {MaxWait: -1},
		"AttemptTimeout": {AttemptTimeout: -1}, "Budget": {Budget: -1}, "Statuses": {Statuses: []int{5}},
	} {
		_, ofNew := retry.New(config)
		_, ofRequest := layer.Wrap(testkit.Instant()).RoundTrip(testkit.Get(retry.WithConfig(t.Context(), config), page))
		for _, err := range []error{ofNew, ofRequest} {
			if err == nil || !strings.Contains(err.Error(), field) {
				t.Errorf("%s: %v", field, err)
			}
		}
	}
}

func TestAnAttemptsTimeoutIsRetriedAndSparesTheWinningBody(t *testing.T) {
	play(t, func(s *scene) {
		s.set(retry.Config{AttemptTimeout: 5 * time.Second}, hang, func(w http.ResponseWriter, _ *http.Request) {
			testkit.Flush(w)
			time.Sleep(time.Minute)
			w.Write([]byte("late"))
		})
		testkit.Equal(s, "the body", s.get().Text, "late")
		s.wantArrivals("a timeout", "[0s 6s]")

		s.set(retry.Config{AttemptTimeout: 5 * time.Second, MaxAttempts: 2}, hang)
		_, err := testkit.Try(s.stack, testkit.Get(s.Context(), page))
		testkit.Equal(s, "the error", errors.Is(err, retry.ErrAttemptTimeout) && errors.Is(err, context.DeadlineExceeded), true)
	})
}

func TestTheCallersDeadlineIsFinal(t *testing.T) {
	play(t, func(s *scene) {
		s.set(retry.Config{AttemptTimeout: time.Minute}, hang)
		ctx, cancel := context.WithTimeout(s.Context(), 5*time.Second)
		defer cancel()
		_, err := testkit.Try(s.stack, testkit.Get(ctx, page))
		testkit.Equal(s, "the error", errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, retry.ErrAttemptTimeout), true)
		s.wantArrivals("a deadline", "[0s]")
	})
}

func TestARefusalBelowLeavesTheLastAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		base, calls := testkit.Serve(t, testkit.HTTP1, saying(503, "busy")), 0
		stack := testkit.Must(retry.New(retry.Config{})).Wrap(transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
			if calls++; calls > 1 {
				return nil, transport.ErrRefused
			}
			return base.RoundTrip(req)
		}))
		last := testkit.Fetch(t, stack, testkit.Get(t.Context(), page))
		testkit.Equal(t, "the body", last.Text, "busy")
		testkit.Equal(t, "attempts", transport.ReportOf(last.Response).Attempts, 1)
	})
}
