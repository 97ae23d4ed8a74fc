package redisstore

import (
	"context"
	_ "embed" // for the script
	"strconv"

	"github.com/redis/go-redis/v9"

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
	return b.changeVia(ctx, b.client, operation, ref, args...)
}

func (b *backend) changeVia(ctx context.Context, via redis.Scripter, operation string, ref dbcache.Ref, args ...any) error {
	keys := []string{b.indexKey(ref.Key.Resource), b.entriesKey(ref.Key), b.bodyKey(ref)}
	found, err := b.eval(ctx, via, cacheScript, keys, append([]any{
		operation, milliseconds(b.expiry), milliseconds(dbcache.Linger), dbcache.MaxVerifiedChunks,
		ref.Key.Scope.String(), entryField(ref),
	}, args...)...)
	if err == nil && found == 0 {
		return cache.ErrGone
	}
	return err
}

func (b *backend) stage(ref dbcache.Ref, position int, chunk []byte) *staging {
	return &staging{b.client, b.bodyKey(ref), strconv.Itoa(position), chunk}
}

func (b *backend) Append(ctx context.Context, ref dbcache.Ref, position int, chunk []byte) error {
	return b.stage(ref, position, chunk).send(ctx, func(redis.Pipeliner) {})
}

func (b *backend) Commit(ctx context.Context, ref dbcache.Ref, meta []byte, position int, chunk []byte) error {
	if position == 0 && len(chunk) <= maxThroughLua {
		return b.change(ctx, "commit", ref, meta, 1, chunk)
	}
	last := b.stage(ref, position, chunk)
	if position == 0 { // so that its hash can become that of the entries
		last.field = entryField(ref) + inlineSuffix
	}
	return b.changeVia(ctx, last, "commit", ref, meta, position+1)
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
func (b *backend) ProbeWrite(ctx context.Context) error { return b.client.Del(ctx, b.probeKey()).Err() }
