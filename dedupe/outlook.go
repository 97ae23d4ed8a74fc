package dedupe

import (
	"sync/atomic"
	"time"
)

const (
	// solitaryFor is how long after an answer that could not be shared the same request
	// waits for nobody.
	solitaryFor = time.Minute
	// barrenAfter is how many such answers in a row make a flight to their host a bad bet.
	barrenAfter = 32
)

// An outlook remembers where sharing has failed, and spares those requests the wait, the
// goroutine and the copies that a flight costs. It only ever lets a request go alone, so
// its arrays can be indexed by hash and need no lock: a mix-up costs time and nothing else.
type outlook struct {
	solitary [2048]struct {
		key   atomic.Uint64
		until atomic.Int64 // in Unix nanoseconds
	}
	unshared [1024]atomic.Uint32 // answers in a row, by host
	scouts   [256]patrol
}

// A patrol holds the keys of requests that are out alone. 0 is a free place.
type patrol [8]atomic.Uint64

func (o *outlook) learn(host, key uint64, shareable bool) {
	slot, unshared := slotOf(o.solitary[:], key), slotOf(o.unshared[:], host)
	if shareable {
		slot.key.CompareAndSwap(key, 0)
		unshared.Store(0)
		return
	}
	slot.key.Store(key)
	slot.until.Store(time.Now().Add(solitaryFor).UnixNano())
	if unshared.Load() < barrenAfter {
		unshared.Add(1)
	}
}

func (o *outlook) isSolitary(key uint64) bool {
	slot := slotOf(o.solitary[:], key)
	return slot.key.Load() == key && time.Now().UnixNano() < slot.until.Load()
}

func (o *outlook) isBarren(host uint64) bool {
	return slotOf(o.unshared[:], host).Load() >= barrenAfter
}

// startScouting returns the place to clear afterwards, or nil if key is out already or has no room.
func (o *outlook) startScouting(key uint64) *atomic.Uint64 {
	places := slotOf(o.scouts[:], key)
	for i := range places {
		if places[i].Load() == key {
			return nil
		}
	}
	for i := range places {
		if places[i].CompareAndSwap(0, key) {
			return &places[i]
		} else if places[i].Load() == key {
			break
		}
	}
	return nil
}
