package cache

import (
	"context"
	"errors"
	"io"
	"iter"
)

// A Store keeps entries and their bodies. It knows nothing of HTTP, and is safe
// for concurrent use. A failure costs a miss and an event, never a request, so
// a Store should fail quickly rather than wait. Package storetest has its contract.
//
// Entries are immutable once they have passed into or out of a Store.
type Store interface {
	// Lookup returns every variant under key, in any order, and reads nothing
	// stored under another. None is not an error. It drops a damaged entry and
	// returns the others with [ErrCorrupt].
	Lookup(ctx context.Context, key Key) ([]*Entry, error)

	// OpenBody reads the body of e from offset on, or returns [ErrGone].
	// A body of up to [VerifiedSize] is checked first. Damage further on is a read
	// error. Either way the entry is dropped, and the error is [ErrCorrupt].
	OpenBody(ctx context.Context, e *Entry, offset int64) (io.ReadCloser, error)

	// Create begins to store e, whose Size is the declared one or -1. Nothing
	// shows until Commit. Create or Write may return [ErrTooLarge].
	Create(ctx context.Context, e *Entry) (Writer, error)

	// Update replaces the metadata of the entry that has the Key, Variant and
	// BodyID of e, or returns [ErrGone]. The body is not rewritten.
	Update(ctx context.Context, e *Entry) error

	// Delete removes the entry that has the Key, Variant and BodyID of e, if any.
	Delete(ctx context.Context, e *Entry) error

	// Invalidate removes all entries of a resource, in every scope.
	Invalidate(ctx context.Context, resource Resource) error

	// List yields all entries, perhaps without Body, and ends after an error.
	// The loop may call Delete. A Store that cannot list yields [errors.ErrUnsupported].
	List(ctx context.Context) iter.Seq2[*Entry, error]
}

// A Screener is a [Store] that spares most uncacheable requests the cost of a key and a lookup.
// Its answers are quick, and false when in doubt. The argument store is the receiver, or else
// one that embeds it and may have entries of its own.
type Screener interface {
	Store
	// Unused reports that store has no entry at all.
	Unused(store Store) bool
	// Lacks reports that store has no entry whose Resource has tag.
	Lacks(store Store, tag Tag) bool
}

// A Writer takes the body of a new entry. Exactly one call of Commit or Abort ends it.
type Writer interface {
	io.Writer
	// Commit stores the entry, with Size set to the bytes written, in place of any
	// with the same Key and Variant. Readers see all of one or all of the other.
	Commit() error
	// Abort discards what was written.
	Abort()
}

// VerifiedSize is the size up to which a body is checked before any of it is served.
const VerifiedSize = 8 << 20

// Errors of a [Store].
var (
	ErrGone        = errors.New("cache: the entry was replaced or removed")
	ErrCorrupt     = errors.New("cache: damaged entry")
	ErrTooLarge    = errors.New("cache: the body is too large to store")
	ErrNewerFormat = errors.New("cache: stored by a newer version of tripkit; upgrade, or use another store")
)
