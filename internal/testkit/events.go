package testkit

import (
	"context"
	"sync"

	"tripkit.example/tripkit/transport"
)

// Events records what its Observe method is given.
type Events struct {
	mu  sync.Mutex
	all []transport.Event
}

// Observe is a transport.Observer.
func (r *Events) Observe(_ context.Context, e transport.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all = append(r.all, e)
}

// Of returns the events of one kind, or all of them for "".
func (r *Events) Of(kind transport.Kind) []transport.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	var found []transport.Event
	for _, e := range r.all {
		if kind == "" || e.Kind == kind {
			found = append(found, e)
		}
	}
	return found
}
