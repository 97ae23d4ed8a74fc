package oteltrip_test

import (
	"context"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"tripkit.example/tripkit/contrib/oteltrip"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

// An sdk is an observer with the real SDK behind it.
type sdk struct {
	transport.Observer
	meters  *sdkmetric.MeterProvider
	reader  *sdkmetric.ManualReader
	tracers *sdktrace.TracerProvider
	spans   *tracetest.SpanRecorder
}

func newSDK(config oteltrip.Config) *sdk {
	s := &sdk{reader: sdkmetric.NewManualReader(), spans: tracetest.NewSpanRecorder()}
	// The SDK's own limit is off, so that only ours can bound the series.
	s.meters = sdkmetric.NewMeterProvider(sdkmetric.WithReader(s.reader), sdkmetric.WithCardinalityLimit(0))
	s.tracers = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(s.spans))
	config.MeterProvider = s.meters
	s.Observer = testkit.Must(oteltrip.New(config))
	return s
}

// inSpan runs work in a span, and returns the events that the span got.
func (s *sdk) inSpan(work func(context.Context)) []sdktrace.Event {
	ctx, span := s.tracers.Tracer("test").Start(context.Background(), "job")
	work(ctx)
	span.End()
	return span.(sdktrace.ReadOnlySpan).Events()
}

// A series is a sum, or the sum of a histogram.
type series struct {
	name, unit string
	labels     attribute.Set
	value      float64
}

func (s *sdk) series(t testing.TB) (all []series) {
	var data metricdata.ResourceMetrics
	if err := s.reader.Collect(context.Background(), &data); err != nil {
		t.Fatal(err)
	}
	for _, scope := range data.ScopeMetrics {
		for _, m := range scope.Metrics {
			switch points := m.Data.(type) {
			case metricdata.Sum[int64]:
				for _, p := range points.DataPoints {
					all = append(all, series{m.Name, m.Unit, p.Attributes, float64(p.Value)})
				}
			case metricdata.Histogram[float64]:
				for _, p := range points.DataPoints {
					all = append(all, series{m.Name, m.Unit, p.Attributes, p.Sum})
				}
			}
		}
	}
	return all
}

// totals sums one metric by the values of one attribute.
func (s *sdk) totals(t testing.TB, name string, by attribute.Key) map[string]float64 {
	sums := map[string]float64{}
	for _, one := range s.series(t) {
		if one.name == name {
			sums[one.label(by)] += one.value
		}
	}
	return sums
}

func (s series) label(key attribute.Key) string {
	if value, ok := s.labels.Value(key); ok {
		return value.String()
	}
	return ""
}

func text(attrs ...attribute.KeyValue) string {
	set := attribute.NewSet(attrs...)
	return set.Encoded(attribute.DefaultEncoder())
}
