// Package dbcache makes a [cache.Store] of a database. It holds all that does not
// depend on which one: chunks, checksums, timeouts and conduct in an outage.
package dbcache

import (
	"context"
	"time"

	"tripkit.example/tripkit/cache"
)

// Linger is how long a [Backend] keeps chunks that belong to no entry after they
// were last written or held: those of a download, and those of a removed entry
// above [cache.VerifiedSize], which may have readers.
const Linger = 5 * time.Minute

// A Ref names one entry and its body.
type Ref struct {
	Key             cache.Key
	Variant, BodyID cache.Digest
}

func refOf(e *cache.Entry) Ref { return Ref{e.Key, e.Variant, e.BodyID} }

// A Record is an entry as a [Backend] sees it.
type Record struct {
	Ref
	Meta []byte
	// Inline is the chunk of a body that has only one, or nil if it was not read.
	Inline []byte
}

// A Backend moves opaque bytes to and from a database, each method in about one
// round trip. It keeps no argument after it has succeeded, and a method that is
// sent twice has the effect of once.
type Backend interface {
	// Lookup returns the records under key, and no others.
	Lookup(ctx context.Context, key cache.Key) ([]Record, error)
	// Chunks returns count chunks from position first on, or [cache.ErrGone].
	Chunks(ctx context.Context, ref Ref, first, count int) ([][]byte, error)
	// Hold says that the body of ref has a reader.
	Hold(ctx context.Context, ref Ref) error

	// Append adds a chunk to a body that is not committed yet.
	Append(ctx context.Context, ref Ref, position int, chunk []byte) error
	// Commit adds the last chunk, and puts the entry in place of any with its Key
	// and Variant. It returns [cache.ErrGone] if an earlier chunk is missing.
	Commit(ctx context.Context, ref Ref, meta []byte, position int, chunk []byte) error
	// Discard drops a body that will not be committed.
	Discard(ctx context.Context, ref Ref) error

	// Update replaces the metadata of ref, or returns [cache.ErrGone].
	Update(ctx context.Context, ref Ref, meta []byte) error
	// Delete removes the entry ref, if it is there.
	Delete(ctx context.Context, ref Ref) error
	// Invalidate removes every entry of a resource.
	Invalidate(ctx context.Context, resource cache.Resource) error
	// List returns a Pager at the first entry.
	List() Pager

	// ProbeRead succeeds if the database can be read.
	ProbeRead(ctx context.Context) error
	// ProbeWrite succeeds if the database can be written.
	ProbeWrite(ctx context.Context) error
}

// A Pager returns the next few records, perhaps none, and whether more may follow.
type Pager func(ctx context.Context) (page []Record, more bool, err error)
