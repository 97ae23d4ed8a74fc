// Package keyed holds state for each host, and drops it once it is idle. It
// runs nothing in the background: the callers that pass by do the sweeping.
package keyed

import (
	"hash/maphash"
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

const sweepEvery = 10 * time.Second

// A Table maps keys to values. Keys are spread over shards, and a shard's lock
// also guards its values, so that one lock finds a value and uses it.
type Table[V any] struct {
	seed      maphash.Seed
	idle      func(V, time.Time) bool
	size      atomic.Int64
	nextSweep atomic.Pointer[time.Time]
	shards    [64]Shard[V]
}

// A Shard is a part of a Table.
type Shard[V any] struct {
	sync.Mutex
	table  *Table[V]
	values map[string]V
	peak   int
	_      [32]byte // keeps neighbours off one cache line
}

// New returns a Table that drops the values for which idle reports true. idle is
// called with the value's shard locked.
func New[V any](idle func(value V, now time.Time) bool) *Table[V] {
	t := &Table[V]{seed: maphash.MakeSeed(), idle: idle}
	t.nextSweep.Store(&time.Time{})
	for i := range t.shards {
		t.shards[i].table = t
	}
	return t
}

// Len returns the number of keys.
func (t *Table[V]) Len() int { return int(t.size.Load()) }

// Lock returns the shard of key, locked. The caller must hold no other shard.
func (t *Table[V]) Lock(key string, now time.Time) *Shard[V] {
	if due := t.nextSweep.Load(); now.After(*due) && t.nextSweep.CompareAndSwap(due, new(now.Add(sweepEvery))) {
		t.Filter(func(value V) bool { return !t.idle(value, now) })
	}
	shard := &t.shards[maphash.String(t.seed, key)%uint64(len(t.shards))]
	shard.Lock()
	return shard
}

// Filter calls keep for each value, with its shard locked, and drops the others.
func (t *Table[V]) Filter(keep func(V) bool) {
	for i := range t.shards {
		t.shards[i].filter(keep)
	}
}

func (s *Shard[V]) filter(keep func(V) bool) {
	s.Lock()
	defer s.Unlock()
	before := len(s.values)
	maps.DeleteFunc(s.values, func(_ string, value V) bool { return !keep(value) })
	s.table.size.Add(int64(len(s.values) - before))
	if s.peak = max(s.peak, before); len(s.values) < s.peak/4 { // a map never shrinks by itself
		s.values, s.peak = maps.Collect(maps.All(s.values)), len(s.values)
	}
}

// Get returns the value of key, or the zero V.
func (s *Shard[V]) Get(key string) V { return s.values[key] }

// Add sets the value of a new key.
func (s *Shard[V]) Add(key string, value V) {
	if s.values == nil {
		s.values = map[string]V{}
	}
	s.values[key] = value
	s.table.size.Add(1)
}
