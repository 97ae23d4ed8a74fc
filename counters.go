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
	t, cached := &k.tally, k.cache.Counters()
	return Counters{
		Hits: cached.Hits, Revalidations: cached.Revalidations, Stale: cached.Stale, Misses: cached.Misses,
		BytesSaved: cached.BytesSaved,
		Retries:    t.retries.Load(), Pauses: t.pauses.Load(), Throttled: time.Duration(t.throttled.Load()),
		Coalesced: t.coalesced.Load(), Duplicates: t.duplicates.Load(),
		StoreErrors: cached.Errors + t.storeErrors.Load(),
	}
}

type tally struct {
	retries, pauses, throttled         atomic.Int64
	coalesced, duplicates, storeErrors atomic.Int64
}

func (t *tally) observe(_ context.Context, e transport.Event) {
	switch e.Kind {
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
	case transport.EventGuardError, transport.EventLimitError:
		t.storeErrors.Add(1)
	}
}
