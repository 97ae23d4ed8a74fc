package cache

import (
	"sync/atomic"

	"tripkit.example/tripkit/transport"
)

// Counters sum up what a [Layer] has done since it was made.
type Counters struct {
	Hits          int64 // answered from the store, with no request
	Revalidations int64 // answered from the store after a 304
	Stale         int64 // answered from the store past their lifetime
	Misses        int64
	BytesSaved    int64 // of the bodies that came from the store
	Errors        int64 // failures of the store or of a background refresh
}

// Counters returns the counts so far.
func (l *Layer) Counters() Counters {
	t := &l.tally
	return Counters{
		Hits: t.ended[hit].Load(), Revalidations: t.ended[revalidated].Load(), Stale: t.ended[stale].Load(),
		Misses: t.ended[miss].Load(), BytesSaved: t.bytesSaved.Load(), Errors: t.errors.Load(),
	}
}

// A tally counts apart from the Observer, so that no event is built if nobody listens.
type tally struct {
	ended              [len(outcomes)]atomic.Int64
	bytesSaved, errors atomic.Int64
}

// An outcome is an index into outcomes.
type outcome uint8

const (
	miss outcome = iota
	hit
	revalidated
	stale
	bypassed
)

var outcomes = [...]struct {
	name  transport.CacheOutcome
	event transport.Kind
}{
	miss:        {transport.CacheMiss, transport.EventCacheMiss},
	hit:         {transport.CacheHit, transport.EventCacheHit},
	revalidated: {transport.CacheRevalidated, transport.EventCacheRevalidated},
	stale:       {transport.CacheStale, transport.EventCacheStale},
	bypassed:    {transport.CacheBypass, transport.EventCacheBypass},
}
