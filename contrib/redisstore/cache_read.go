package redisstore

import (
	"context"
	"errors"
	"strconv"

	"github.com/redis/go-redis/v9"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/dbcache"
)

func (b *backend) Lookup(ctx context.Context, key cache.Key) ([]dbcache.Record, error) {
	var fields *redis.MapStringStringCmd
	if isAnonymous(key) {
		fields = b.client.HGetAll(ctx, b.entriesKey(key))
	} else {
		pipe := b.client.Pipeline()
		isIndexed := b.queueIndexCheck(ctx, pipe, key)
		fields = pipe.HGetAll(ctx, b.entriesKey(key))
		if _, err := pipe.Exec(ctx); err != nil || !isIndexed() {
			return nil, b.explain(err)
		}
	}
	if err := fields.Err(); err != nil {
		return nil, b.explain(err)
	}
	return parseEntries(key, fields.Val())
}

// queueIndexCheck returns a function that tells, once pipe has run, whether the
// entries of key count. If Redis evicted the index, an invalidation may have missed them.
func (b *backend) queueIndexCheck(ctx context.Context, pipe redis.Pipeliner, key cache.Key) func() bool {
	if isAnonymous(key) {
		return func() bool { return true }
	}
	expiries := pipe.ZMScore(ctx, b.indexKey(key.Resource), key.Scope.String())
	return func() bool { return expiries.Val()[0] != 0 }
}

func (b *backend) Chunks(ctx context.Context, ref dbcache.Ref, first, count int) ([][]byte, error) {
	positions := make([]string, count)
	for i := range positions {
		positions[i] = strconv.Itoa(first + i)
	}
	values, err := b.client.HMGet(ctx, b.bodyKey(ref), positions...).Result()
	if err != nil {
		return nil, err
	}
	chunks := make([][]byte, count)
	for i, value := range values {
		chunk, found := value.(string)
		if !found && first == 0 && count == 1 {
			return b.inlineChunk(ctx, ref)
		} else if !found {
			return nil, cache.ErrGone
		}
		chunks[i] = bytesOf(chunk)
	}
	return chunks, nil
}

func (b *backend) inlineChunk(ctx context.Context, ref dbcache.Ref) ([][]byte, error) {
	chunk, err := b.client.HGet(ctx, b.entriesKey(ref.Key), entryField(ref)+inlineSuffix).Bytes()
	if errors.Is(err, redis.Nil) {
		err = cache.ErrGone
	}
	return [][]byte{chunk}, err
}

func (b *backend) ProbeRead(ctx context.Context) error {
	return b.explain(b.client.Exists(ctx, b.probeKey()).Err())
}
