package tripkit

import (
	"context"
	"sync/atomic"
	"time"

	"tripkit.example/tripkit/transport"
)

// Counters sum up what a [Kit] has done since it was made. Each hop of a redirect
// counts as a request.
type Counters struct {
	Hits          int64 // answered from the cache, with no request
	Revalidations int64 // answered from the cache after a 304
	Stale         int64 // answered from the cache past their lifetime
	Misses        int64
	BytesSaved    int64 // of the bodies that came from the cache

	Retries   int64         // attempts after the first
	Pauses    int64         // that servers asked for
	Throttled time.Duration // spent in the limiter's queue, by all requests together

	Coalesced  int64 // requests that got another's response
	Duplicates int64 // requests that the guard refused, as seen or busy

	StoreErrors int64 // failures of the cache's store or refreshes, the seen set or the shared limiter
}

// Counters returns the counts so far.
func (k *Kit) Counters() Counters {
	t := &k.tally
	return Counters{
		Hits: t.hits.Load(), Revalidations: t.revalidations.Load(), Stale: t.stale.Load(), Misses: t.misses.Load(),
		BytesSaved: t.bytesSaved.Load(),
		Retries:    t.retries.Load(), Pauses: t.pauses.Load(), Throttled: time.Duration(t.throttled.Load()),
		Coalesced: t.coalesced.Load(), Duplicates: t.duplicates.Load(),
		StoreErrors: t.storeErrors.Load(),
	}
}

type tally struct {
	hits, revalidations, stale, misses, bytesSaved atomic.Int64
	retries, pauses, throttled                     atomic.Int64
	coalesced, duplicates, storeErrors             atomic.Int64
}

func (t *tally) observe(_ context.Context, e transport.Event) {
	switch e.Kind {
	case transport.EventCacheHit:
		t.hits.Add(1)
		t.bytesSaved.Add(e.Bytes)
	case transport.EventCacheRevalidated:
		t.revalidations.Add(1)
		t.bytesSaved.Add(e.Bytes)
	case transport.EventCacheStale:
		t.stale.Add(1)
		t.bytesSaved.Add(e.Bytes)
	case transport.EventCacheMiss:
		t.misses.Add(1)
	case transport.EventRetry:
		t.retries.Add(1)
	case transport.EventPaused:
		t.pauses.Add(1)
	case transport.EventThrottled:
		t.throttled.Add(int64(e.Wait))
	case transport.EventCoalesced:
		t.coalesced.Add(1)
	case transport.EventSeen, transport.EventBusy:
		t.duplicates.Add(1)
	case transport.EventCacheError, transport.EventGuardError, transport.EventLimitError:
		t.storeErrors.Add(1)
	}
}
