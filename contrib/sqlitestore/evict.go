package sqlitestore

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"tripkit.example/tripkit/internal/dbcache"
	"tripkit.example/tripkit/internal/outage"
)

// entryOverhead is about what the keys and indexes of an entry take of the file.
const entryOverhead = 300

// footprint is about what a value of size bytes takes of the file. One that fits
// a page is never split, so it takes its share of a whole page.
func footprint(size int) int {
	const page, perRow = 4096, 32
	if size += perRow; size <= page {
		return page / (page / size)
	}
	return size + size/512 + page/4
}

// evict deletes abandoned bodies, and then the least recently used while the cache
// is too large. It deletes so few at a time that other writers are not kept waiting,
// so a cache whose bound was lowered shrinks over its next writes.
func (b *backend) evict(tx *transaction) {
	const budget = 2000
	var size int64
	for range budget {
		loose, live := oldest(tx, false), row{}
		abandoned := loose.id != 0 && tx.now-loose.used > dbcache.Linger.Microseconds()
		if !abandoned {
			if !tx.scan(selectCacheBytes, nil, &size) || size <= b.maxBytes {
				return
			}
			live = oldest(tx, true)
		}
		if loose.id != 0 && (live.id == 0 || loose.used <= live.used) {
			tx.exec(deleteEntry, loose.id)
		} else if used := b.recency.take(live.id); used > live.used {
			tx.exec(touchEntry, live.id, used)
		} else {
			tx.exec(deleteEntry, live.id)
		}
	}
}

// A row is an entry and when it was last used. The zero row is none.
type row struct{ id, used int64 }

func oldest(tx *transaction, live bool) (r row) {
	tx.scan(selectOldest, []any{live}, &r.id, &r.used)
	return r
}

// recency spares a hit the write lock. It collects when entries were used, for this
// process's evictions at once, and for the file a little later.
type recency struct {
	session  *session
	endpoint *outage.Endpoint
	saving   sync.Mutex

	mu      sync.Mutex
	unsaved map[int64]int64 // Unix microseconds by id
	timer   *time.Timer     // nil unless a save is due
	closed  bool
}

func (r *recency) note(id int64) {
	const saveDelay = 5 * time.Second
	now := time.Now().UnixMicro()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unsaved == nil {
		r.unsaved = map[int64]int64{}
	}
	r.unsaved[id] = now
	if r.timer == nil && !r.closed {
		r.timer = time.AfterFunc(saveDelay, r.save)
	}
}

// take returns and forgets the unsaved use of id, or 0.
func (r *recency) take(id int64) int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	used := r.unsaved[id]
	delete(r.unsaved, id)
	return used
}

// save gives up at an error, which costs only the order of eviction.
func (r *recency) save() {
	const perTransaction = 500
	r.saving.Lock()
	defer r.saving.Unlock()
	r.mu.Lock()
	ids := slices.Collect(maps.Keys(r.unsaved))
	r.timer = nil
	r.mu.Unlock()
	slices.Sort(ids) // neighbours share a page
	for batch := range slices.Chunk(ids, perTransaction) {
		err := r.endpoint.Do(context.Background(), func(ctx context.Context) error {
			return r.session.write(ctx, func(tx *transaction) {
				for _, id := range batch {
					tx.exec(touchEntry, id, r.take(id))
				}
			})
		})
		if err != nil {
			return
		}
	}
}

func (r *recency) close() {
	r.mu.Lock()
	if r.closed = true; r.timer != nil {
		r.timer.Stop()
	}
	r.mu.Unlock()
	r.save()
}
