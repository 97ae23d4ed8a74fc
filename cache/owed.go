package cache

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// maxOwed bounds the list that a long outage builds up.
const maxOwed = 1 << 16

// owedInvalidations remembers the invalidations that a failing store missed, so
// that it does not serve what a write replaced once it is back.
type owedInvalidations struct {
	count atomic.Int64
	// doubtful is when the list last overflowed. No older entry is trusted.
	doubtful atomic.Pointer[time.Time]

	mu        sync.Mutex
	resources map[Resource]struct{}
}

func (o *owedInvalidations) add(resource Resource) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.resources) >= maxOwed {
		o.doubtful.Store(new(time.Now()))
		return
	}
	if o.resources == nil {
		o.resources = map[Resource]struct{}{}
	}
	o.resources[resource] = struct{}{}
	o.count.Store(int64(len(o.resources)))
}

func (o *owedInvalidations) any() bool { return o.count.Load() > 0 }

func (o *owedInvalidations) doubts(e *Entry) bool {
	since := o.doubtful.Load()
	return since != nil && !e.Received().After(*since)
}

// settle fails if an invalidation of resource is owed and still cannot be made.
// If none is, it makes another, for the sake of other processes on the store.
func (o *owedInvalidations) settle(ctx context.Context, store Store, resource Resource) error {
	if tried, err := o.settleOne(ctx, store, resource); tried == resource {
		return err
	}
	return nil
}

func (o *owedInvalidations) settleAll(ctx context.Context, store Store) error {
	for o.any() {
		if _, err := o.settleOne(ctx, store, Resource{}); err != nil {
			return fmt.Errorf("cache: invalidating %d URLs that were written to: %w", o.count.Load(), err)
		}
	}
	return nil
}

// settleOne holds the lock throughout, so that no lookup slips in while its own
// debt is being paid.
func (o *owedInvalidations) settleOne(ctx context.Context, store Store, preferred Resource) (Resource, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.resources) == 0 {
		return preferred, nil
	}
	if _, owed := o.resources[preferred]; !owed {
		for preferred = range o.resources {
			break
		}
	}
	err := store.Invalidate(ctx, preferred)
	if err == nil {
		delete(o.resources, preferred)
		o.count.Store(int64(len(o.resources)))
	}
	return preferred, err
}
