package redisstore_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/contrib/redisstore"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/testkit"
)

func startCache(t testing.TB) (*redis.Client, cache.Store) {
	_, client := start(t)
	config := redisstore.CacheConfig{Expiry: time.Hour, MaxBodyBytes: 16 << 20, Timeout: time.Minute}
	return client, testkit.Must(redisstore.NewCache(client, config))
}

// put is storetest.Put for a body that may be refused.
func put(t *testing.T, store cache.Store, e *cache.Entry, size int) error {
	w, err := store.Create(t.Context(), e)
	if err != nil {
		return err
	}
	_, _ = w.Write(make([]byte, size)) // Commit has its error
	return w.Commit()
}

// These spell out the stored format, so that a change to it fails a test.
func indexKey(e *cache.Entry) string   { return fmt.Sprintf("tripkit:cache:{%s}", e.Key.Resource) }
func entriesKey(e *cache.Entry) string { return indexKey(e) + ":" + e.Key.Scope.String() }
func bodyKey(e *cache.Entry) string    { return indexKey(e) + ":body:" + e.BodyID.String() }
func metaField(e *cache.Entry) string  { return e.Variant.String() + ":" + e.BodyID.String() }

func TestBodies(t *testing.T) {
	client, store := startCache(t)
	dbtest.Bodies(t, store, func(e *cache.Entry, position int) {
		key, field := bodyKey(e), fmt.Sprint(position)
		if position == 0 {
			key, field = entriesKey(e), metaField(e)+":body"
		}
		chunk := []byte(testkit.Must(client.HGet(t.Context(), key, field).Result()))
		chunk[0] ^= 1
		dbtest.Check(t, client.HSet(t.Context(), key, field, chunk).Err())
	})
}

// A hook is called before each round trip, and sends a single command twice if it returns true.
type hook func() (twice bool)

func (hook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (h hook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if h() {
			_ = next(ctx, cmd) // as if the reply were lost
		}
		return next(ctx, cmd)
	}
}

func (h hook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		h()
		return next(ctx, cmds)
	}
}

func TestASmallHitIsOneRoundTrip(t *testing.T) {
	client, store := startCache(t)
	var trips atomic.Int64
	client.AddHook(hook(func() bool { trips.Add(1); return false }))
	for _, scope := range []string{"", "ann"} {
		e := storetest.Put(t, store, storetest.Entry("a", scope, ""), storetest.Body(1, 255<<10))
		dbtest.Variants(t, store, e) // opens a connection
		trips.Store(0)
		body, err := storetest.Read(t, store, dbtest.Variants(t, store, e)[0], 0)
		dbtest.Check(t, err)
		testkit.Equal(t, "bytes", len(body), 255<<10)
		testkit.Equal(t, "round trips", trips.Load(), 1)
	}
}

// eachCommit runs test on the replacement of a body, for each place that one can be stored in.
func eachCommit(t *testing.T, test func(t *testing.T, client *redis.Client, w cache.Writer)) {
	for _, size := range []int{1 << 10, 1 << 20} {
		for _, others := range []int{0, 4} {
			t.Run(fmt.Sprintf("%d bytes beside %d variants", size, others), func(t *testing.T) {
				client, store := startCache(t)
				for variant := range others + 1 {
					storetest.Put(t, store, storetest.Entry("a", "ann", fmt.Sprint(variant)), storetest.Body(1, size))
				}
				e, body := storetest.Entry("a", "ann", "0"), storetest.Body(2, size)
				w := testkit.Must(store.Create(t.Context(), e))
				testkit.Must(w.Write(body))
				test(t, client, w)

				variants := dbtest.Variants(t, store, e)
				testkit.Equal(t, "variants", len(variants), others+1)
				for _, found := range variants {
					testkit.Equal(t, "has the new body", bytes.Equal(testkit.Must(storetest.Read(t, store, found, 0)), body), found.Variant == e.Variant)
				}
				for _, key := range keys(t, client) {
					testkit.Equal(t, key, client.TTL(t.Context(), key).Val().Round(time.Hour), time.Hour)
				}
			})
		}
	}
}

func TestACommitThatIsSentTwiceKeepsItsBody(t *testing.T) {
	eachCommit(t, func(t *testing.T, client *redis.Client, w cache.Writer) {
		var twice atomic.Bool
		client.AddHook(hook(twice.Load))
		twice.Store(true)
		dbtest.Check(t, w.Commit())
		twice.Store(false)
	})
}

func TestACommitBringsBackAScriptThatTheServerLost(t *testing.T) {
	eachCommit(t, func(t *testing.T, client *redis.Client, w cache.Writer) {
		dbtest.Check(t, client.ScriptFlush(t.Context()).Err())
		dbtest.Check(t, w.Commit())
	})
}

func TestACommitIsOneRoundTrip(t *testing.T) {
	eachCommit(t, func(t *testing.T, client *redis.Client, w cache.Writer) {
		var trips atomic.Int64
		client.AddHook(hook(func() bool { trips.Add(1); return false }))
		dbtest.Check(t, w.Commit())
		testkit.Equal(t, "round trips", trips.Load(), 1)
	})
}

func TestEveryKeyExpiresAndARevalidationRenewsIt(t *testing.T) {
	client, store := startCache(t)
	e := storetest.Put(t, store, storetest.Entry("a", "ann", ""), make([]byte, 1<<20))
	for range 2 {
		testkit.Equal(t, "keys", len(keys(t, client)), 3)
		for _, key := range keys(t, client) {
			testkit.Equal(t, key, client.TTL(t.Context(), key).Val().Round(time.Hour), time.Hour)
			client.Expire(t.Context(), key, time.Minute)
		}
		dbtest.Check(t, store.Update(t.Context(), e))
	}
}

func TestNoKeyOutlivesItsEntry(t *testing.T) {
	client, store := startCache(t)
	put := func(scope string) *cache.Entry {
		return storetest.Put(t, store, storetest.Entry("a", scope, ""), make([]byte, 1<<20))
	}
	put("")
	put("ann")
	dbtest.Check(t, store.Invalidate(t.Context(), put("ann").Key.Resource))
	dbtest.Check(t, store.Delete(t.Context(), put("bob")))
	w := testkit.Must(store.Create(t.Context(), storetest.Entry("b", "", "")))
	testkit.Must(w.Write(make([]byte, 1<<20)))
	if left := client.TTL(t.Context(), keys(t, client)[0]).Val(); left <= 0 {
		t.Errorf("the chunks of a download would outlive a killed worker: TTL %v", left)
	}
	w.Abort()
	testkit.Equal(t, "keys", fmt.Sprint(keys(t, client)), "[]")
}

func TestAnEvictedIndexCannotHideAnEntryFromInvalidation(t *testing.T) {
	client, store := startCache(t)
	old := storetest.Put(t, store, storetest.Entry("a", "ann", "de"), []byte("old"))
	client.Del(t.Context(), indexKey(old))
	dbtest.Check(t, store.Invalidate(t.Context(), old.Key.Resource))
	testkit.Equal(t, "variants", len(dbtest.Variants(t, store, old)), 0)
	for e, err := range store.List(t.Context()) {
		t.Errorf("listed %v, %v", e, err)
	}
	storetest.Put(t, store, storetest.Entry("a", "ann", "fr"), []byte("new"))
	testkit.Equal(t, "variants beside a new one", len(dbtest.Variants(t, store, old)), 1)
}

func TestAnEvictedBodyTakesItsEntryAlong(t *testing.T) {
	client, store := startCache(t)
	for name, use := range map[string]func(*cache.Entry) error{
		"OpenBody": func(e *cache.Entry) error { return errorOf(store.OpenBody(t.Context(), e, 0)) },
		"Update":   func(e *cache.Entry) error { return store.Update(t.Context(), e) },
	} {
		e := storetest.Put(t, store, storetest.Entry("a", "", ""), make([]byte, 1<<20))
		client.Del(t.Context(), bodyKey(e))
		testkit.Equal(t, name+" is ErrGone", errors.Is(use(e), cache.ErrGone), true)
		testkit.Equal(t, "variants", len(dbtest.Variants(t, store, e)), 0)
	}

	e := storetest.Entry("b", "", "")
	w := testkit.Must(store.Create(t.Context(), e))
	for range 2 {
		client.Del(t.Context(), bodyKey(e))
		testkit.Must(w.Write(make([]byte, 1<<20)))
	}
	testkit.Equal(t, "a Commit with lost chunks is ErrGone", errors.Is(w.Commit(), cache.ErrGone), true)
}

func TestDamagedMetadataIsDroppedAndTheOtherVariantsServed(t *testing.T) {
	client, store := startCache(t)
	good := storetest.Put(t, store, storetest.Entry("a", "", "de"), []byte("good"))
	for _, meta := range [][]byte{{}, good.Encode(nil)} {
		bad := storetest.Put(t, store, storetest.Entry("a", "", "fr"), []byte("bad!"))
		client.HSet(t.Context(), entriesKey(bad), metaField(bad), meta)
		if variants, err := store.Lookup(t.Context(), bad.Key); len(variants) != 1 || !errors.Is(err, cache.ErrCorrupt) {
			t.Errorf("got %d variants and %v", len(variants), err)
		}
		testkit.Equal(t, "variants", len(dbtest.Variants(t, store, bad)), 1)
	}
}

func TestAServerOutOfMemoryStillServesAndInvalidates(t *testing.T) {
	client, store := startCache(t)
	e := storetest.Put(t, store, storetest.Entry("a", "ann", ""), []byte("body"))
	dbtest.Check(t, client.ConfigSet(t.Context(), "maxmemory", "1").Err())
	dbtest.Names(t, put(t, store, storetest.Entry("b", "bob", ""), 0), "OOM")
	dbtest.Names(t, put(t, store, e, 1<<20), "OOM")
	testkit.Equal(t, "variants", len(dbtest.Variants(t, store, e)), 1)
	dbtest.Check(t, store.Invalidate(t.Context(), e.Key.Resource))
	testkit.Equal(t, "keys", fmt.Sprint(keys(t, client)), "[]")
}
