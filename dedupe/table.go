package dedupe

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tripkit.example/tripkit/internal/fanout"
)

// solitaryFor is how long after an answer that could not be shared the same request
// waits for nobody.
const solitaryFor = time.Minute

// A flightTable knows the fetches that may be joined. Its two arrays are indexed by
// hash, which bounds them: a collision only costs a chance to share or to skip a wait.
type flightTable struct {
	writes [4096]atomic.Uint32

	mu       sync.Mutex
	open     map[uint64][]*flight
	solitary [2048]solitaryKey
}

type solitaryKey struct {
	key   uint64
	until int64 // in Unix nanoseconds
}

// writesTo counts the starts and ends of writes to a resource.
func (t *flightTable) writesTo(resource uint64) *atomic.Uint32 {
	return &t.writes[resource%uint64(len(t.writes))]
}

func (t *flightTable) slotOf(key uint64) *solitaryKey {
	return &t.solitary[key%uint64(len(t.solitary))]
}

func (t *flightTable) isSolitary(key uint64) bool {
	t.mu.Lock()
	slot := *t.slotOf(key)
	t.mu.Unlock()
	return slot.key == key && time.Now().UnixNano() < slot.until
}

func (t *flightTable) setSolitary(key uint64, solitary bool) {
	until := time.Now().Add(solitaryFor).UnixNano()
	t.mu.Lock()
	defer t.mu.Unlock()
	if slot := t.slotOf(key); solitary {
		*slot = solitaryKey{key, until}
	} else if slot.key == key {
		*slot = solitaryKey{}
	}
}

// board joins a flight that matches, or else opens one for the caller to lead.
func (c *Coalescer) board(ask request) (f *flight, body *fanout.Reader, leads bool) {
	t := &c.flights
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range t.open[ask.key] {
		if body := f.admit(ask); body != nil {
			return f, body, false
		}
	}
	if t.open == nil {
		t.open = map[uint64][]*flight{}
	}
	f = newFlight(ask)
	t.open[ask.key] = append(t.open[ask.key], f)
	return f, f.stream.Join(ask.Context()), true
}

// land stops f from being joined after freshUntil, and reports whether its leader is
// now sure to stay its only caller.
func (t *flightTable) land(f *flight, freshUntil time.Time) (alone bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if f.freshUntil = freshUntil; !freshUntil.IsZero() {
		return false
	}
	t.removeLocked(f)
	return !f.joined
}

func (t *flightTable) remove(f *flight) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.removeLocked(f)
}

func (t *flightTable) removeLocked(f *flight) {
	key := f.ask.key
	if rest := slices.DeleteFunc(t.open[key], func(other *flight) bool { return other == f }); len(rest) > 0 {
		t.open[key] = rest
	} else {
		delete(t.open, key)
	}
}
