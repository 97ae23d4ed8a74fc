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
	scouts   [256]patrol         // first, so that each lies in one cache line
	unshared [1024]atomic.Uint32 // answers in a row, by host
	solitary [2048]struct {
		key   atomic.Uint64
		until atomic.Int64 // in Unix nanoseconds
	}
}

func (o *outlook) learn(host, key uint64, found finding) {
	switch slot, unshared := slotOf(o.solitary[:], key), slotOf(o.unshared[:], host); found {
	case shareable:
		slot.key.CompareAndSwap(key, 0)
		unshared.Store(0)
	case unshareable:
		slot.key.Store(key)
		slot.until.Store(time.Now().Add(solitaryFor).UnixNano())
		if unshared.Load() < barrenAfter {
			unshared.Add(1)
		}
	case nothing:
	}
}

func (o *outlook) isSolitary(key uint64) bool {
	slot := slotOf(o.solitary[:], key)
	return slot.key.Load() == key && time.Now().UnixNano() < slot.until.Load()
}

func (o *outlook) isBarren(host uint64) bool {
	return slotOf(o.unshared[:], host).Load() >= barrenAfter
}

// A patrol holds hashes of URLs on barren hosts. The lowest bit is set while a scout is out.
// A hash that stays behind without it says that the scout found nothing to share.
type patrol [8]atomic.Uint64

const isOut = 1

// A scout is a request that goes alone to a barren host.
type scout struct {
	place *atomic.Uint64
	mark  uint64 // what it found or put there
}

// startScouting fails if another scout is the first for that URL and still out, or if there is
// no room. So a crowd makes two fetches rather than one.
func (o *outlook) startScouting(url uint64) (_ scout, ok bool) {
	places := slotOf(o.scouts[:], url>>1)
	start := url >> 32
	for i := range places {
		if mark := places[i].Load(); mark|isOut == url|isOut {
			return scout{&places[i], mark}, mark&isOut == 0
		} else if mark == 0 {
			start = uint64(i) // so no URL is forgotten while there is room
		}
	}
	for i := range uint64(len(places)) {
		place := slotOf(places[:], start+i)
		if old := place.Load(); old&isOut == 0 && place.CompareAndSwap(old, url|isOut) {
			return scout{place, url | isOut}, true
		} else if place.Load() == url|isOut {
			break
		}
	}
	return scout{}, false
}

func (o *outlook) endScouting(s scout, host uint64, found finding) {
	switch {
	case found == shareable:
		s.place.CompareAndSwap(s.mark, 0)
		slotOf(o.unshared[:], host).Store(0)
	case s.mark&isOut == 0: // it was not the first
	case found == unshareable:
		s.place.Store(s.mark &^ isOut)
	default:
		s.place.Store(0)
	}
}
