package oteltrip

import (
	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"tripkit.example/tripkit/transport"
)

// addEvent repeats the URL, because the span may be the caller's and cover many requests.
func addEvent(span trace.Span, e *transport.Event, f facts) {
	attrs := append(f.appendTo(make([]attribute.KeyValue, 0, 8)), semconv.URLFull(validText(e.URL.String())))
	if f.method == other {
		attrs = append(attrs, semconv.HTTPRequestMethodOriginal(validText(e.Method)))
	}
	if e.Attempt > 1 {
		attrs = append(attrs, semconv.HTTPRequestResendCount(e.Attempt-1))
	}
	if e.Wait != 0 {
		attrs = append(attrs, waitKey.Float64(e.Wait.Seconds()))
	}
	if e.Bytes != 0 {
		attrs = append(attrs, bytesKey.Int64(e.Bytes))
	}
	span.AddEvent(namespace+string(e.Kind), trace.WithAttributes(attrs...))
}
