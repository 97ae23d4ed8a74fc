package redisstore

import (
	"cmp"
	"context"
	_ "embed" // for the script

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/dbcache"
)

var (
	//go:embed lua/cache.lua
	cacheSource string
	cacheScript = newScript(cacheSource)
)

// change runs an operation of the cache script on ref.
func (b *backend) change(ctx context.Context, operation string, ref dbcache.Ref, args ...any) error {
	keys := []string{b.indexKey(ref.Key.Resource), b.entriesKey(ref.Key), b.bodyKey(ref)}
	found, err := b.eval(ctx, cacheScript, keys, append([]any{
		operation, milliseconds(b.expiry), milliseconds(dbcache.Linger), dbcache.MaxVerifiedChunks,
		ref.Key.Scope.String(), entryField(ref),
	}, args...)...)
	if err == nil && found == 0 {
		return cache.ErrGone
	}
	return err
}

func (b *backend) Append(ctx context.Context, ref dbcache.Ref, position int, chunk []byte) error {
	// In one transaction, so that no chunk is ever left without an expiry.
	tx := b.client.TxPipeline()
	added := tx.HSet(ctx, b.bodyKey(ref), position, chunk)
	tx.PExpire(ctx, b.bodyKey(ref), dbcache.Linger)
	_, err := tx.Exec(ctx)
	return b.explain(cmp.Or(added.Err(), err)) // a refused transaction does not say why
}

func (b *backend) Commit(ctx context.Context, ref dbcache.Ref, meta []byte, position int, chunk []byte) error {
	return b.change(ctx, "commit", ref, meta, position, chunk)
}

func (b *backend) Discard(ctx context.Context, ref dbcache.Ref) error {
	return b.client.Unlink(ctx, b.bodyKey(ref)).Err()
}

func (b *backend) Hold(ctx context.Context, ref dbcache.Ref) error { return b.change(ctx, "hold", ref) }

func (b *backend) Update(ctx context.Context, ref dbcache.Ref, meta []byte) error {
	return b.change(ctx, "update", ref, meta)
}

func (b *backend) Delete(ctx context.Context, ref dbcache.Ref) error {
	return b.change(ctx, "delete", ref)
}

func (b *backend) Invalidate(ctx context.Context, resource cache.Resource) error {
	return b.change(ctx, "invalidate", dbcache.Ref{Key: cache.Key{Resource: resource}})
}

// ProbeWrite passes on a server that is out of memory, which can still invalidate.
// It goes as a pipeline, whose connections transactions share: go-redis leaves a demoted
// primary when that refuses a pipeline, but not when it refuses a transaction.
func (b *backend) ProbeWrite(ctx context.Context) error {
	pipe := b.client.Pipeline()
	pipe.Del(ctx, b.probeKey())
	_, err := pipe.Exec(ctx)
	return b.explain(err)
}
