package dedupe_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
)

func TestAStalledFetchDoesNotCatchAllLaterCallers(t *testing.T) {
	for name, story := range map[string]struct {
		inBody   bool
		patience time.Duration
		lost     int32
	}{
		"header":           {false, 10 * time.Second, 3},
		"body":             {true, 10 * time.Second, 3},
		"header, patience": {false, time.Hour, 8},
		"body, patience":   {true, time.Hour, 8},
	} {
		inBubble(t, name, func(t *testing.T) {
			var stalled atomic.Bool
			site := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if testkit.AddLines(w.Header(), "Cache-Control: max-age=3600"); stalled.Swap(true) {
					hello(w, r)
					return
				}
				if story.inBody {
					io.WriteString(w, "he")
					testkit.Flush(w)
				}
				<-r.Context().Done()
			})
			stack := site.under(coalescerOf(dedupe.CoalescerConfig{}))
			var served atomic.Int32
			for range 20 {
				go func() {
					ctx, cancel := context.WithTimeout(t.Context(), story.patience)
					defer cancel()
					if answer, err := testkit.Try(stack, testkit.Get(ctx, page)); err == nil && answer.Text == "hello" {
						served.Add(1)
					}
				}()
				time.Sleep(4 * time.Second)
			}
			testkit.Equal(t, "callers served", served.Load(), 20-story.lost)
		})
	}
}

func TestACrowdOnASlowOriginMovesOnOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := serve(t, func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(time.Hour)
			testkit.AddLines(w.Header(), fresh)
			hello(w, r)
		})
		pages, _ := together(site.under(coalescerOf(dedupe.CoalescerConfig{})), gets(t, 20)...)
		for _, answer := range pages {
			testkit.Equal(t, "body", answer.Text, "hello")
		}
		site.got(t, 2)
	})
}

func TestCallersWithADeadlineStayWithASlowFetch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := serve(t, func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(3 * time.Minute)
			testkit.AddLines(w.Header(), fresh)
			hello(w, r)
		})
		ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
		defer cancel()
		_, errs := together(site.under(coalescerOf(dedupe.CoalescerConfig{})), testkit.Get(ctx, page), testkit.Get(ctx, page))
		testkit.Equal(t, "the follower's error", errs[1], nil)
		site.got(t, 1)
	})
}

func TestABodyThatIsNeverClosedIsLetGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stack := serveOver(t, testkit.HTTP2, numbering(fresh)).under(coalescerOf(dedupe.CoalescerConfig{}))
		type key struct{}
		value := new([64]byte)
		held := weak.Make(value)
		testkit.Must(stack.RoundTrip(testkit.Get(context.WithValue(context.Background(), key{}, value), page))) //nolint:bodyclose // the point
		time.Sleep(2 * time.Minute)
		expect(t, stack, page+"/other", nil)
		runtime.GC()
		testkit.Equal(t, "what the request held is gone", held.Value() == nil, true)
		runtime.KeepAlive(stack)
	})
}

func TestABarrenHostsURLsAreNotForgottenWhileThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const urls = 100
		stack := serve(t, numbering()).under(coalescerOf(dedupe.CoalescerConfig{}))
		began := time.Now()
		for i := range 2 * urls { // the first of them make the host barren
			expect(t, stack, fmt.Sprint(page, "?", i), nil)
		}
		alone := time.Since(began) / (2 * urls)
		waited := 0
		for i := range urls {
			crowd := gets(t, 3)
			for _, req := range crowd {
				req.URL.RawQuery = fmt.Sprint(urls + i)
			}
			began := time.Now()
			if together(stack, crowd...); time.Since(began) > alone {
				waited++
			}
		}
		testkit.Equal(t, "at most a few crowds waited", waited <= 3, true) // a patrol may be full by chance
	})
}
