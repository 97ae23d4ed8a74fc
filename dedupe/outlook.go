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

func (o *outlook) learn(ask request, shareable bool) {
	slot, unshared := slotOf(o.solitary[:], ask.key), slotOf(o.unshared[:], ask.host)
	if shareable {
		slot.key.CompareAndSwap(ask.key, 0)
		unshared.Store(0)
		return
	}
	slot.key.Store(ask.key)
	slot.until.Store(time.Now().Add(solitaryFor).UnixNano())
	if unshared.Load() < barrenAfter {
		unshared.Add(1)
	}
}

func (o *outlook) isSolitary(ask request) bool {
	slot := slotOf(o.solitary[:], ask.key)
	return slot.key.Load() == ask.key && time.Now().UnixNano() < slot.until.Load()
}

func (o *outlook) isBarren(host uint64) bool {
	return slotOf(o.unshared[:], host).Load() >= barrenAfter
}

// startScouting lets one request at a time for each key go alone to a barren host. Those
// that come meanwhile share a flight, so a crowd makes two fetches rather than one.
// It returns the place to clear afterwards, or nil.
func (o *outlook) startScouting(ask request) *atomic.Uint64 {
	places := slotOf(o.scouts[:], ask.key)
	for i := range places {
		if places[i].Load() == ask.key {
			return nil
		}
	}
	for i := range places {
		if places[i].CompareAndSwap(0, ask.key) {
			return &places[i]
		} else if places[i].Load() == ask.key {
			break
		}
	}
	return nil
}
