package dedupe

import (
	"hash/maphash"
	"iter"
	"math"
	"math/bits"
	"time"
)

// An expiry is the Unix second at which a mark ends. With four bytes for it, a
// mark takes 20.
type expiry uint32

const (
	vacant    expiry = 0 // in a slot that holds nothing
	forgotten expiry = 1
	never     expiry = math.MaxUint32
)

func expiryAfter(ttl time.Duration) expiry {
	if ttl == 0 {
		return never
	}
	roundedUp := time.Now().Add(ttl).Add(time.Second - 1).Unix()
	return expiry(min(max(roundedUp, int64(forgotten)), int64(never)))
}

func currentSecond() expiry { return expiry(time.Now().Unix()) }

// The share of its slots that a shard uses stays between these, so a mark costs 25 to 36 bytes.
const (
	leastLoad = 0.56
	mostLoad  = 0.8
)

// A markTable is a hash table with linear probing. Unlike a map it takes one cache miss
// for each mark, and keeps to its bytes at every size. Marks that have ended stay until
// their shard is rebuilt. The zero markTable is empty.
type markTable struct {
	shards [256]markShard // so that no rebuild takes long
	used   int            // slots, by marks that have ended too
}

type markShard struct {
	slots []markSlot
	used  int
}

type markSlot struct {
	fp  Fingerprint
	end expiry
}

// markSeed keeps strangers from choosing URLs that pile up in one place.
var markSeed = maphash.MakeSeed()

func (t *markTable) locate(fp Fingerprint) (*markShard, uint64) {
	hash := maphash.Comparable(markSeed, fp)
	return &t.shards[uint8(hash)], hash
}

// slotFor returns the slot that holds fp, or else the vacant one where it belongs.
func (s *markShard) slotFor(fp Fingerprint, hash uint64) *markSlot {
	for i, _ := bits.Mul64(hash, uint64(len(s.slots))); ; i++ {
		if i == uint64(len(s.slots)) {
			i = 0
		}
		if slot := &s.slots[i]; slot.end == vacant || slot.fp == fp {
			return slot
		}
	}
}

func (t *markTable) has(fp Fingerprint) bool {
	shard, hash := t.locate(fp)
	if shard.used == 0 {
		return false
	}
	end := shard.slotFor(fp, hash).end
	return end == never || end != vacant && end > currentSecond()
}

func (t *markTable) set(fp Fingerprint, end expiry) {
	shard, hash := t.locate(fp)
	if float64(shard.used+1) > mostLoad*float64(len(shard.slots)) {
		t.rebuild(shard)
	}
	slot := shard.slotFor(fp, hash)
	if slot.end == vacant {
		shard.used++
		t.used++
	}
	*slot = markSlot{fp, max(end, forgotten)}
}

// reserve makes room in an empty table.
func (t *markTable) reserve(marks int) {
	for i := range t.shards {
		t.shards[i].slots = slotsFor(marks / len(t.shards))
	}
}

func slotsFor(marks int) []markSlot { return make([]markSlot, 4+int(float64(marks)/leastLoad)) }

func (t *markTable) rebuild(shard *markShard) {
	now, rebuilt := currentSecond(), markShard{}
	for range shard.live(now) {
		rebuilt.used++
	}
	rebuilt.slots = slotsFor(rebuilt.used)
	for slot := range shard.live(now) {
		_, hash := t.locate(slot.fp)
		*rebuilt.slotFor(slot.fp, hash) = slot
	}
	t.used += rebuilt.used - shard.used
	*shard = rebuilt
}

func (s *markShard) live(now expiry) iter.Seq[markSlot] {
	return func(yield func(markSlot) bool) {
		for _, slot := range s.slots {
			if slot.end > now && !yield(slot) {
				return
			}
		}
	}
}

// each calls do with every mark that has not ended, and returns their number.
func (t *markTable) each(do func(markSlot)) (count int) {
	now := currentSecond()
	for i := range t.shards {
		for slot := range t.shards[i].live(now) {
			do(slot)
			count++
		}
	}
	return count
}
