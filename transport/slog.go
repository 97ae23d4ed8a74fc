package transport

import (
	"context"
	"log/slog"
)

// LogTo returns an Observer that logs each event: failed stores at Warn, retries,
// pauses and refusals at Info, and the rest at Debug. Nil is [slog.Default].
func LogTo(logger *slog.Logger) Observer {
	if logger == nil {
		logger = slog.Default()
	}
	return func(ctx context.Context, e Event) {
		if level := levelOf(e.Kind); logger.Enabled(ctx, level) {
			logger.LogAttrs(ctx, level, string(e.Kind), attrsOf(e)...)
		}
	}
}

func levelOf(kind Kind) slog.Level {
	switch kind {
	case EventCacheError, EventLimitError, EventGuardError:
		return slog.LevelWarn
	case EventRetry, EventRetryGaveUp, EventResumed, EventPaused, EventLimitRefused, EventCacheStale:
		return slog.LevelInfo
	default:
		return slog.LevelDebug
	}
}

func attrsOf(e Event) []slog.Attr {
	attrs := []slog.Attr{slog.String("method", e.Method), slog.String("url", e.URL.String())}
	add := func(applies bool, attr slog.Attr) {
		if applies {
			attrs = append(attrs, attr)
		}
	}
	add(e.Status != 0, slog.Int("status", e.Status))
	add(e.Attempt != 0, slog.Int("attempt", e.Attempt))
	add(e.Wait != 0, slog.Duration("wait", e.Wait))
	add(e.Bytes != 0, slog.Int64("bytes", e.Bytes))
	add(e.Reason != "", slog.String("reason", e.Reason))
	add(e.Err != nil, slog.Any("error", e.Err))
	return attrs
}
