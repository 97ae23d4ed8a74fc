package oteltrip

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"tripkit.example/tripkit/transport"
)

// waitBuckets, in seconds, reach from a turn in a fast queue to an hourly quota.
var waitBuckets = []float64{0.001, 0.005, 0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 600, 3600}

// A measure says where one kind of event is recorded. Any field may be zero.
type measure struct {
	count metric.Int64Counter
	bytes metric.Int64Counter
	wait  metric.Float64Histogram
	// outcome tells apart the kinds that share an instrument.
	outcome attribute.KeyValue
}

func newMeasures(meter metric.Meter) (map[transport.Kind]*measure, error) {
	var failure error
	counter := func(name, unit, description string) metric.Int64Counter {
		c, err := meter.Int64Counter(namespace+name, metric.WithUnit(unit), metric.WithDescription(description))
		failure = errors.Join(failure, err)
		return c
	}
	seconds := func(name, description string) metric.Float64Histogram {
		h, err := meter.Float64Histogram(namespace+name, metric.WithUnit("s"), metric.WithDescription(description),
			metric.WithExplicitBucketBoundaries(waitBuckets...))
		failure = errors.Join(failure, err)
		return h
	}
	var (
		lookups   = counter("cache.requests", "{request}", "Requests that the cache answered or passed on.")
		saved     = counter("cache.saved", "By", "Body bytes that came from the cache.")
		writes    = counter("cache.writes", "{response}", "Responses that were stored.")
		written   = counter("cache.written", "By", "Body bytes that were stored.")
		decisions = counter("retry.decisions", "{decision}", "Failures that were retried, resumed or given up on.")
		backoff   = seconds("retry.wait.duration", "Waits before another attempt.")
		queued    = seconds("limit.wait.duration", "Time spent by the requests that had to queue.")
		paused    = seconds("limit.pause.duration", "Pauses that servers asked for.")
		refusals  = counter("limit.refusals", "{request}", "Requests that would have had to wait too long.")
		twins     = counter("dedupe.duplicates", "{request}", "Requests that were not sent because another was.")
		claims    = counter("dedupe.claims", "{claim}", "Claims of the guard that were settled.")
		failures  = counter("store.failures", "{failure}", "Failures of a cache store or refresh, a seen set or a shared limiter.")
	)
	return map[transport.Kind]*measure{
		transport.EventCacheHit:         {count: lookups, bytes: saved, outcome: outcomeKey.String("hit")},
		transport.EventCacheRevalidated: {count: lookups, bytes: saved, outcome: outcomeKey.String("revalidated")},
		transport.EventCacheStale:       {count: lookups, bytes: saved, outcome: outcomeKey.String("stale")},
		transport.EventCacheMiss:        {count: lookups, outcome: outcomeKey.String("miss")},
		transport.EventCacheBypass:      {count: lookups, outcome: outcomeKey.String("bypass")},
		transport.EventCacheStored:      {count: writes, bytes: written},

		transport.EventRetry:       {count: decisions, wait: backoff, outcome: outcomeKey.String("scheduled")},
		transport.EventRetryGaveUp: {count: decisions, outcome: outcomeKey.String("gave_up")},
		transport.EventResumed:     {count: decisions, outcome: outcomeKey.String("resumed")},

		transport.EventThrottled:    {wait: queued},
		transport.EventPaused:       {wait: paused},
		transport.EventLimitRefused: {count: refusals},

		transport.EventCoalesced: {count: twins, outcome: outcomeKey.String("coalesced")},
		transport.EventSeen:      {count: twins, outcome: outcomeKey.String("seen")},
		transport.EventBusy:      {count: twins, outcome: outcomeKey.String("busy")},
		transport.EventMarked:    {count: claims, outcome: outcomeKey.String("marked")},
		transport.EventReleased:  {count: claims, outcome: outcomeKey.String("released")},

		transport.EventCacheError: {count: failures, outcome: layerKey.String("cache")},
		transport.EventLimitError: {count: failures, outcome: layerKey.String("limit")},
		transport.EventGuardError: {count: failures, outcome: layerKey.String("dedupe")},
	}, failure
}

func (m *measure) record(ctx context.Context, e *transport.Event, labels *labelSet) {
	if m.count != nil {
		m.count.Add(ctx, 1, labels.add...)
	}
	if m.bytes != nil && e.Bytes > 0 {
		m.bytes.Add(ctx, e.Bytes, labels.add...)
	}
	if m.wait != nil {
		m.wait.Record(ctx, e.Wait.Seconds(), labels.record...)
	}
}
