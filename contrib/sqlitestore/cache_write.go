package sqlitestore

import (
	"context"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/dbcache"
)

// change runs a write to the cache, and then brings the cache within its bounds.
func (b *backend) change(ctx context.Context, change func(*transaction)) error {
	return b.session.write(ctx, func(tx *transaction) {
		change(tx)
		b.evict(tx)
	})
}

func (b *backend) Append(ctx context.Context, ref dbcache.Ref, position int, chunk []byte) error {
	return b.change(ctx, func(tx *transaction) { addChunk(tx, ref, []byte{}, position, chunk) })
}

func (b *backend) Commit(ctx context.Context, ref dbcache.Ref, meta []byte, position int, chunk []byte) error {
	return b.change(ctx, func(tx *transaction) {
		remove(tx, selectVariant, ref.Key.Resource[:], ref.Key.Scope[:], ref.Variant[:])
		addChunk(tx, ref, meta, position, chunk)
	})
}

// addChunk makes the entry live if it is given meta.
func addChunk(tx *transaction, ref dbcache.Ref, meta []byte, position int, chunk []byte) {
	live, weight := len(meta) > 0, footprint(len(chunk))
	if live {
		weight += entryOverhead + footprint(len(meta))
	}
	if position == 0 {
		tx.exec(discardBody, argsOf(ref)...) // the same entry may have been stored before
		tx.exec(insertEntry, argsOf(ref, live, weight, tx.now, meta)...)
	} else if tx.exec(growEntry, argsOf(ref, live, weight, tx.now, meta, position)...) == 0 {
		tx.fail(cache.ErrGone)
	}
	tx.exec(insertChunk, argsOf(ref, position, chunk)...)
}

// remove removes the entries that a statement selects. A body that someone may be
// streaming stays for now.
func remove(tx *transaction, text statement, args ...any) {
	for id, chunks := int64(0), 0; tx.scan(text, args, &id, &chunks); {
		if chunks > dbcache.MaxVerifiedChunks {
			tx.exec(retireEntry, id)
		} else {
			tx.exec(deleteEntry, id)
		}
	}
}

func (b *backend) Update(ctx context.Context, ref dbcache.Ref, meta []byte) error {
	return b.change(ctx, func(tx *transaction) {
		if tx.exec(updateMeta, argsOf(ref, meta, tx.now)...) == 0 {
			tx.fail(cache.ErrGone)
		}
	})
}

func (b *backend) Discard(ctx context.Context, ref dbcache.Ref) error {
	return b.change(ctx, func(tx *transaction) { tx.exec(discardBody, argsOf(ref)...) })
}

func (b *backend) Hold(ctx context.Context, ref dbcache.Ref) error {
	return b.session.write(ctx, func(tx *transaction) { tx.exec(holdBody, argsOf(ref, tx.now)...) })
}

func (b *backend) Delete(ctx context.Context, ref dbcache.Ref) error {
	return b.change(ctx, func(tx *transaction) { remove(tx, selectEntry, argsOf(ref)...) })
}

func (b *backend) Invalidate(ctx context.Context, resource cache.Resource) error {
	return b.change(ctx, func(tx *transaction) { remove(tx, selectResource, resource[:]) })
}

func (b *backend) ProbeWrite(ctx context.Context) error {
	return b.session.write(ctx, func(*transaction) {})
}
