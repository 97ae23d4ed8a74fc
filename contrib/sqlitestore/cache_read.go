package sqlitestore

import (
	"context"
	"database/sql"
	"math"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/dbcache"
)

// A backend is a [dbcache.Backend].
type backend struct {
	session  *session
	recency  *recency
	maxBytes int64
}

// argsOf returns the parameters that name ref, and then more.
func argsOf(ref dbcache.Ref, more ...any) []any {
	return append([]any{ref.Key.Resource[:], ref.Key.Scope[:], ref.Variant[:], ref.BodyID[:]}, more...)
}

// selectRecords also calls visit with the id of each row.
func (b *backend) selectRecords(ctx context.Context, text statement, visit func(id int64), args ...any) ([]dbcache.Record, error) {
	return b.session.query(ctx, text, func(rows *sql.Rows) (r dbcache.Record, err error) {
		var id int64
		var names [4]sql.RawBytes
		err = rows.Scan(&id, &names[0], &names[1], &names[2], &names[3], &r.Meta, &r.Inline)
		// A damaged name fails to match the metadata, which has a checksum.
		for i, name := range [...][]byte{r.Key.Resource[:], r.Key.Scope[:], r.Variant[:], r.BodyID[:]} {
			copy(name, names[i])
		}
		visit(id)
		return r, err
	}, args...)
}

func (b *backend) Lookup(ctx context.Context, key cache.Key) ([]dbcache.Record, error) {
	return b.selectRecords(ctx, selectVariants, b.recency.note, key.Resource[:], key.Scope[:])
}

func (b *backend) Chunks(ctx context.Context, ref dbcache.Ref, first, count int) ([][]byte, error) {
	chunks, err := b.session.query(ctx, selectChunks, column[[]byte], argsOf(ref, first, first+count-1)...)
	if err == nil && len(chunks) < count {
		return nil, cache.ErrGone
	}
	return chunks, err
}

// List reads in pages, so that its caller holds no connection and can write.
func (b *backend) List() dbcache.Pager {
	const pageSize = 500
	before := int64(math.MaxInt64)
	return func(ctx context.Context) ([]dbcache.Record, bool, error) {
		page, err := b.selectRecords(ctx, selectPage, func(id int64) { before = id }, before, pageSize)
		return page, len(page) == pageSize, err
	}
}

func (b *backend) ProbeRead(ctx context.Context) error {
	_, err := b.session.query(ctx, selectCacheBytes, column[int64])
	return err
}
