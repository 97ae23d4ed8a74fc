package ratelimit_test

import (
	"fmt"
	"net/http"
	"runtime"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
)

// The layer's overhead is the difference from the row "bare".
func BenchmarkNoRateSet(b *testing.B) {
	for _, hosts := range []int{1, 100_000} {
		requests := make([]*http.Request, hosts)
		for i := range requests {
			requests[i] = testkit.Get(b.Context(), fmt.Sprintf("http://h%d.test/", i))
		}
		base := testkit.Instant()
		stack := testkit.Must(ratelimit.New(ratelimit.Config{})).Wrap(base)
		b.Run(fmt.Sprintf("hosts=%d/bare", hosts), func(b *testing.B) { testkit.Drive(b, base, b.Loop, requests...) })
		b.Run(fmt.Sprintf("hosts=%d/goroutines=1", hosts), func(b *testing.B) { testkit.Drive(b, stack, b.Loop, requests...) })
		b.Run(fmt.Sprintf("hosts=%d/goroutines=64", hosts), func(b *testing.B) {
			b.SetParallelism(max(64/runtime.GOMAXPROCS(0), 1))
			b.RunParallel(func(pb *testing.PB) { testkit.Drive(b, stack, pb.Next, requests...) })
		})
	}
}

// BenchmarkAccuracy runs on the real clock, whose timers are late.
func BenchmarkAccuracy(b *testing.B) {
	length := 5500 * time.Millisecond
	if testing.Short() {
		length = 1200 * time.Millisecond
	}
	for _, limit := range []float64{1, 10, 100, 1000, 5000} {
		b.Run(fmt.Sprint("rate=", limit), func(b *testing.B) {
			for b.Loop() {
				mean, busiest := measureRate(b, limit, length)
				b.ReportMetric(100*mean, "%mean")
				b.ReportMetric(100*busiest, "%busiest-second")
			}
		})
	}
}
