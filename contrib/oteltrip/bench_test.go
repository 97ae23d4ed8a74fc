package oteltrip_test

import (
	"context"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"tripkit.example/tripkit/contrib/oteltrip"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

// A hit is the commonest event, and feeds two instruments.
func hitEmitter(ctx context.Context) func() {
	s, req := newSDK(oteltrip.Config{}), testkit.Get(ctx, "https://api.example.test/items?page=2")
	return func() { s.Emit(req, transport.Event{Kind: transport.EventCacheHit, Status: 200, Bytes: 1024}) }
}

func TestMeasuringAllocatesNothing(t *testing.T) {
	testkit.Equal(t, "allocations", testing.AllocsPerRun(100, hitEmitter(t.Context())), 0)
}

func BenchmarkHit(b *testing.B) {
	recording, span := sdktrace.NewTracerProvider().Tracer("bench").Start(b.Context(), "job")
	defer span.End()
	for name, ctx := range map[string]context.Context{"metrics": b.Context(), "metrics and span": recording} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for emit := hitEmitter(ctx); b.Loop(); {
				emit()
			}
		})
	}
}
