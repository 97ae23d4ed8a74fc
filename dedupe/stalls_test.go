package dedupe_test

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
)

func TestAStalledFetchDoesNotCatchAllLaterCallers(t *testing.T) {
	for name, story := range map[string]struct {
		inBody   bool
		patience time.Duration
		lost     int32 // those who came before anything showed the stall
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
