package oteltrip

import (
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
)

// A labelSet is a set of attributes in the forms that instruments take, so that
// using it allocates nothing.
type labelSet struct {
	add    []metric.AddOption
	record []metric.RecordOption
}

type labelKey struct {
	measure *measure
	facts   facts // zero for a measure's overflow
}

// A labeller builds each labelSet once, and no more of them than its bounds allow.
// It never forgets one, since a cumulative exporter does not either.
type labeller struct {
	constant          []attribute.KeyValue
	maxHosts, maxSets int

	mu    sync.RWMutex
	hosts map[string]struct{}
	sets  map[labelKey]*labelSet
}

func newLabeller(constant []attribute.KeyValue, maxHosts, maxSets int) *labeller {
	return &labeller{
		constant: constant, maxHosts: maxHosts, maxSets: maxSets,
		hosts: map[string]struct{}{}, sets: map[labelKey]*labelSet{},
	}
}

func (l *labeller) of(m *measure, f facts) *labelSet {
	l.mu.RLock()
	set, _ := l.find(labelKey{m, f})
	l.mu.RUnlock()
	if set != nil {
		return set
	}
	f.host = strings.Clone(f.host) // or the key would keep the whole URL alive
	l.mu.Lock()
	defer l.mu.Unlock()
	set, key := l.find(labelKey{m, f})
	if set == nil {
		set = l.build(key)
		l.sets[key] = set
		if key.facts.host != other && key.facts.host != "" {
			l.hosts[key.facts.host] = struct{}{}
		}
	}
	return set
}

// find returns the key that the bounds leave of key, and its set if that is built.
func (l *labeller) find(key labelKey) (*labelSet, labelKey) {
	if _, named := l.hosts[key.facts.host]; !named && len(l.hosts) >= l.maxHosts {
		key.facts.host = other
	}
	if set := l.sets[key]; set != nil || len(l.sets) < l.maxSets {
		return set, key
	}
	key.facts = facts{}
	return l.sets[key], key
}

func (l *labeller) build(key labelKey) *labelSet {
	attrs := key.facts.appendTo(slices.Clone(l.constant))
	if key.facts == (facts{}) {
		attrs = append(attrs, overflowKey.Bool(true))
	}
	if key.measure.outcome.Valid() {
		attrs = append(attrs, key.measure.outcome)
	}
	option := metric.WithAttributeSet(attribute.NewSet(attrs...))
	return &labelSet{[]metric.AddOption{option}, []metric.RecordOption{option}}
}
