package dedupe

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tripkit.example/tripkit/internal/fanout"
)

// A flightTable knows the fetches that may be joined.
type flightTable struct {
	// Indexed by hash, which bounds it. A collision only costs a chance to share.
	writes [4096]atomic.Uint32

	ended atomic.Uint64 // counts the flights and writes that are over

	mu        sync.Mutex
	open      map[uint64][]*flight
	owed      map[uint64]loneTurns
	lastEnd   [1024]uint64 // ended, after the last flight of each key. A collision costs a lookup.
	lastWrite uint64       // ended, after the last write
	nextSweep time.Time
}

// loneTurns are owed to the readers of one key who were left behind. If they asked
// again together, all but the fastest would fall behind once more.
type loneTurns struct {
	count int
	until time.Time
}

// writesTo counts the starts and ends of writes to a resource.
func (t *flightTable) writesTo(resource uint64) *atomic.Uint32 { return slotOf(t.writes[:], resource) }

func slotOf[T any](slots []T, hash uint64) *T { return &slots[hash%uint64(len(slots))] }

// board joins a flight that matches, or else opens one for the caller to lead. It returns
// none if the caller has to go alone.
func (c *Coalescer) board(ask request) (f *flight, body *fanout.Reader, leads bool) {
	t, now := &c.flights, time.Now()
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.After(t.nextSweep) {
		t.sweep(now)
	}
	if turns := t.owed[ask.key]; turns.count > 0 && now.Before(turns.until) {
		t.owed[ask.key] = loneTurns{turns.count - 1, turns.until}
		return nil, nil, false
	}
	for _, f := range t.open[ask.key] {
		if body := f.admit(ask, now); body != nil {
			return f, body, false
		}
	}
	if t.open == nil {
		t.open = map[uint64][]*flight{}
	}
	f = newFlight(ask, now)
	t.open[ask.key] = append(t.open[ask.key], f)
	return f, f.stream.Join(ask.Context()), true
}

// sweep lets go of the flights that nobody can join, as a body may never be closed.
func (t *flightTable) sweep(now time.Time) {
	t.nextSweep = now.Add(joinableFor)
	for key := range t.open {
		t.drop(key, func(f *flight) bool { return now.After(f.joinUntil) })
	}
	maps.DeleteFunc(t.owed, func(_ uint64, turns loneTurns) bool { return now.After(turns.until) })
}

func (t *flightTable) oweLoneTurn(key uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.owed == nil {
		t.owed = map[uint64]loneTurns{}
	}
	t.owed[key] = loneTurns{t.owed[key].count + 1, time.Now().Add(solitaryFor)}
}

// endWrite follows a write that writesTo counted the start of.
func (t *flightTable) endWrite(writes *atomic.Uint32) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastWrite = t.ended.Add(1)
	writes.Add(1)
}

// mayHaveChanged tells the leader of a flight whether a write, or another flight for its key,
// may have changed what a cache holds since ended had the given value.
func (t *flightTable) mayHaveChanged(key, ended uint64) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.open[key]) > 1 || max(*slotOf(t.lastEnd[:], key), t.lastWrite) > ended
}

// land stops f from being joined after joinUntil, or at once if that is zero. It reports
// whether its leader is now sure to stay its only caller.
func (t *flightTable) land(f *flight, joinUntil time.Time) (alone bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if f.joinUntil = joinUntil; !joinUntil.IsZero() {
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
	*slotOf(t.lastEnd[:], f.ask.key) = t.ended.Add(1)
	t.drop(f.ask.key, func(other *flight) bool { return other == f })
}

func (t *flightTable) drop(key uint64, unwanted func(*flight) bool) {
	if rest := slices.DeleteFunc(t.open[key], unwanted); len(rest) > 0 {
		t.open[key] = rest
	} else {
		delete(t.open, key)
	}
}
