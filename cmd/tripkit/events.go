package main

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"tripkit.example/tripkit/transport"
)

func observerFor(console *console, verbose bool) transport.Observer {
	if !verbose {
		return transport.Observers(countAttempts, warnOnce(console))
	}
	handler := slog.NewTextHandler(console.stderr(), &slog.HandlerOptions{Level: slog.LevelDebug})
	return transport.Observers(countAttempts, transport.LogTo(slog.New(handler)))
}

// warnOnce tells of the stores whose failure a run survives.
func warnOnce(console *console) transport.Observer {
	var cache, limit sync.Once
	return func(_ context.Context, e transport.Event) {
		switch e.Kind {
		case transport.EventCacheError:
			cache.Do(func() { console.warn(fmt.Errorf("%w; pages come from the network while the cache fails", e.Err)) })
		case transport.EventLimitError:
			limit.Do(func() { console.warn(fmt.Errorf("%w; each worker keeps to --rate alone until it is back", e.Err)) })
		}
	}
}

// An attemptTally counts the attempts that ended in an error, which has no Report.
type attemptTally struct {
	isRestart bool // the URL has used attempts before these
	failed    atomic.Int64
}

type tallyKey struct{}

func (t *attemptTally) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, tallyKey{}, t)
}

func tallyIn(ctx context.Context) (*attemptTally, bool) {
	t, ok := ctx.Value(tallyKey{}).(*attemptTally)
	return t, ok
}

func countAttempts(ctx context.Context, e transport.Event) {
	if e.Kind == transport.EventRetryGaveUp {
		if t, ok := tallyIn(ctx); ok {
			t.failed.Store(int64(e.Attempt))
		}
	}
}

// total counts the attempts at resuming a body too, if they failed. The first
// of those is the last of the Report's.
func (t *attemptTally) total(report transport.Report) int {
	inBackground := report.Cache == transport.CacheStale && !standsIn(report)
	if failed := int(t.failed.Load()); failed > 0 && !report.GaveUp && !inBackground {
		return max(report.Attempts, 1) + failed - 1
	}
	return report.Attempts
}
