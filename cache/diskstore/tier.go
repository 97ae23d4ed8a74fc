package diskstore

import (
	"encoding/binary"
	"os"
	"slices"
	"sync"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/lru"
)

// An instant is the time since a Store was opened, on the monotonic clock.
type instant = time.Duration

const (
	// trustFor is how long memory stands for the disk, which other processes change.
	trustFor = 500 * time.Millisecond
	// touchEvery is how far a file's time may lag behind its last use.
	touchEvery = time.Minute
	// maxHeldBody is the size past which memory saves little over the page cache.
	maxHeldBody = 2 << 20
)

// A tier holds decoded entries in memory, and the bodies that are in demand.
type tier struct {
	opened  time.Time
	maxBody int64

	mu    sync.Mutex
	table *lru.Table[*held]
	// turnedAway holds a part of each key that lately found the table full.
	turnedAway [4096]uint32
}

// held is what was last read from disk for one key. The tier's lock guards it.
type held struct {
	variants []*cache.Entry // replaced, never changed
	files    []entryFile    // in the same order
	until    instant
	used     instant
	opens    int
}

func newTier(limit int64) *tier {
	return &tier{opened: time.Now(), maxBody: min(limit/8, maxHeldBody), table: lru.New[*held](limit, func(lru.Key) {})}
}

func (t *tier) now() instant { return time.Since(t.opened) }

func inTable(key cache.Key) lru.Key { return lru.Key{Group: key.Resource, Member: key.Scope} }

// current returns the variants of key, or nil if the disk has to be read.
func (t *tier) current(key cache.Key, now instant) []*cache.Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	h, ok := t.table.Get(inTable(key))
	if !ok || now >= h.until {
		return nil
	}
	h.used = now
	return h.variants
}

// replace takes in what was just read from disk, and returns its entries with
// the bodies that were held before.
func (t *tier) replace(key cache.Key, files []entryFile, now instant) []*cache.Entry {
	h := &held{variants: make([]*cache.Entry, len(files)), files: files, until: now + trustFor, used: now}
	for i := range files {
		files[i].touch(t.opened.Add(now), touchEvery)
		h.variants[i], files[i].entry = files[i].entry, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if old, ok := t.table.Peek(inTable(key)); ok {
		if now < old.used+trustFor {
			h.opens = old.opens
		}
		for _, e := range old.variants {
			if e.Body != nil && e.Size > smallFile/2 {
				if i := slices.IndexFunc(h.variants, e.SameBody); i >= 0 {
					h.variants[i].Body = e.Body
				}
			}
		}
	} else if len(files) == 0 || !t.table.Fits(h.weight()) && !t.asksAgain(key) {
		return h.variants
	}
	t.put(key, h)
	return h.variants
}

// asksAgain keeps a pass over a large cache from pushing out what is in demand.
func (t *tier) asksAgain(key cache.Key) bool {
	hash := binary.LittleEndian.Uint64(key.Resource[8:]) ^ binary.LittleEndian.Uint64(key.Scope[8:])
	place, mark := &t.turnedAway[hash%uint64(len(t.turnedAway))], uint32(hash>>32)
	again := *place == mark
	*place = mark
	return again
}

func (t *tier) put(key cache.Key, h *held) {
	if len(h.variants) == 0 {
		t.table.Remove(inTable(key))
	} else {
		t.table.Put(inTable(key), h, h.weight())
	}
}

func (h *held) weight() (weight int64) {
	const perFile = 200
	for i, e := range h.variants {
		weight += e.Footprint() + perFile + int64(len(h.files[i].path))
	}
	return weight
}

// wantsBody counts a read of the body of e, and reports whether it is in demand.
// A single pass over a large cache must not copy every body into memory.
func (t *tier) wantsBody(e *cache.Entry) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	h, ok := t.table.Peek(inTable(e.Key))
	if !ok || e.Size > t.maxBody {
		return false
	}
	h.opens++
	return h.opens > 2
}

func (t *tier) holdBody(e *cache.Entry, body []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if h, ok := t.table.Peek(inTable(e.Key)); ok {
		if i := slices.IndexFunc(h.variants, e.SameBody); i >= 0 {
			h.variants = slices.Clone(h.variants)
			h.variants[i] = h.variants[i].WithBody(e.Size, body)
			t.put(e.Key, h)
		}
	}
}

func (t *tier) expire(key cache.Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if h, ok := t.table.Peek(inTable(key)); ok {
		h.until = 0
	}
}

func (t *tier) forgetResource(resource cache.Resource) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.table.RemoveGroup(resource)
}

// lastUse returns the later of a file's time and its key's last use in this process.
func (t *tier) lastUse(key cache.Key, modified time.Time) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	if h, ok := t.table.Peek(inTable(key)); ok && t.opened.Add(h.used).After(modified) {
		return t.opened.Add(h.used).Round(0)
	}
	return modified
}

// recordUses writes the times of last use to the files, and empties the tier.
func (t *tier) recordUses() {
	t.mu.Lock()
	all := t.table.Values()
	t.table.Clear()
	t.mu.Unlock()
	for _, h := range all {
		for i := range h.files {
			h.files[i].touch(t.opened.Add(h.used), 0)
		}
	}
}

// touch sets the time by which a file is evicted, if that lags by more than slack.
func (f *entryFile) touch(used time.Time, slack time.Duration) {
	if used.Sub(f.modified) > slack {
		_ = os.Chtimes(f.path, time.Time{}, used) // a read-only folder evicts nothing either
		f.modified = used
	}
}
