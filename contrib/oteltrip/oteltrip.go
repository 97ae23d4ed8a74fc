// Package oteltrip turns the events of tripkit's layers into OpenTelemetry metrics
// and span events.
//
// It starts no spans and times no requests: otelhttp does that, above or below the
// layers. Attributes follow the semantic conventions where those have a name, and
// are otherwise under "tripkit.". Their number is bounded whatever is requested or
// answered, and none holds a header, a secret of a URL or the text of an error.
package oteltrip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"

	"tripkit.example/tripkit/transport"
)

// ScopeName is the instrumentation scope of the metrics.
const ScopeName = "tripkit.example/tripkit/contrib/oteltrip"

const (
	defaultMaxHosts     = 50
	defaultMaxLabelSets = 1000
)

// Config configures an observer. A zero field means the default.
type Config struct {
	// MeterProvider makes the instruments. The default is the global one, even if
	// that is set later. Span events need no provider: they go on the span in the
	// request's context.
	MeterProvider metric.MeterProvider
	// Attributes are added to every measurement, to tell clients apart. By default
	// there are none.
	Attributes []attribute.KeyValue

	// MaxHosts is how many hosts the metrics name, in the order in which they are
	// met. Later ones count as "_OTHER". The default is 50, and negative means none.
	MaxHosts int
	// MaxLabelSets bounds the combinations of attributes, in all metrics together.
	// An event that would add another keeps only its outcome, and is marked with
	// tripkit.overflow. The default is 1,000.
	MaxLabelSets int
	// KnownMethods are the methods to name, case-sensitively. Others count as
	// "_OTHER". The default is those of RFC 9110, PATCH and QUERY.
	KnownMethods []string

	// NoSpanEvents leaves spans alone. By default each event is added to the
	// request's span, if that is recording.
	NoSpanEvents bool
}

// New returns an Observer for the Config of a Kit or of any layer, or an error
// that names the field of config that is wrong.
func New(config Config) (transport.Observer, error) {
	if err := config.check(); err != nil {
		return nil, fmt.Errorf("oteltrip: %w", err)
	}
	provider := config.MeterProvider
	if provider == nil {
		provider = otel.GetMeterProvider()
	}
	measures, err := newMeasures(provider.Meter(ScopeName, metric.WithSchemaURL(semconv.SchemaURL)))
	if err != nil {
		return nil, fmt.Errorf("oteltrip: MeterProvider: %w", err)
	}
	o := &observer{
		measures:   measures,
		methods:    newMethods(config.KnownMethods),
		spanEvents: !config.NoSpanEvents,
		labels: newLabeller(slices.Clone(config.Attributes),
			cmp.Or(config.MaxHosts, defaultMaxHosts), cmp.Or(config.MaxLabelSets, defaultMaxLabelSets)),
	}
	return o.observe, nil
}

func (c *Config) check() error {
	switch {
	case c.MaxLabelSets < 0:
		return errors.New("MaxLabelSets is negative")
	case slices.Contains(c.KnownMethods, ""):
		return errors.New("KnownMethods has an empty name")
	case slices.ContainsFunc(c.Attributes, func(a attribute.KeyValue) bool { return !a.Valid() }):
		return errors.New("one of Attributes has no key or no value")
	}
	return nil
}

type observer struct {
	measures   map[transport.Kind]*measure
	methods    methods
	labels     *labeller
	spanEvents bool
}

func (o *observer) observe(ctx context.Context, e transport.Event) {
	facts := factsOf(&e, o.methods)
	if m := o.measures[e.Kind]; m != nil {
		m.record(ctx, &e, o.labels.of(m, facts))
	}
	if span := trace.SpanFromContext(ctx); o.spanEvents && span.IsRecording() {
		addEvent(span, &e, facts)
	}
}
