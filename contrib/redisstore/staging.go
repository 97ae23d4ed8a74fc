package redisstore

import (
	"cmp"
	"context"

	"github.com/redis/go-redis/v9"

	"tripkit.example/tripkit/internal/dbcache"
)

// maxThroughLua is the size up to which handing a chunk to a script is quicker than staging it.
// Lua copies and hashes each argument, at about 2 µs a KiB, while the whole server waits.
const maxThroughLua = 20 << 10

// A staging is a chunk on its way to the hash of its body, where it expires unless a commit
// takes it. As a [redis.Scripter] it sends the chunk with each script, in one transaction.
type staging struct {
	redis.UniversalClient
	key, field string
	chunk      []byte
}

// send adds what follows to the same transaction, which leaves no chunk without an expiry.
func (s *staging) send(ctx context.Context, follows func(redis.Pipeliner)) error {
	tx := s.TxPipeline()
	added := tx.HSet(ctx, s.key, s.field, s.chunk)
	tx.PExpire(ctx, s.key, dbcache.Linger)
	follows(tx)
	_, err := tx.Exec(ctx)
	return cmp.Or(added.Err(), err) // a refused transaction does not say why
}

func (s *staging) Eval(ctx context.Context, source string, keys []string, args ...any) (script *redis.Cmd) {
	err := s.send(ctx, func(tx redis.Pipeliner) { script = tx.Eval(ctx, source, keys, args...) })
	script.SetErr(err)
	return script
}

func (s *staging) EvalSha(ctx context.Context, hash string, keys []string, args ...any) (script *redis.Cmd) {
	err := s.send(ctx, func(tx redis.Pipeliner) { script = tx.EvalSha(ctx, hash, keys, args...) })
	script.SetErr(err)
	return script
}
