package redisstore_test

import (
	"errors"
	"testing"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/contrib/redisstore"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
)

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	client, store := startCache(t)
	set := testkit.Must(redisstore.NewSet(client, redisstore.SetConfig{}))
	limiter := testkit.Must(redisstore.NewLimiter(client, redisstore.LimiterConfig{}))
	ctx, e := t.Context(), storetest.Entry("a", "", "")
	client.HSet(ctx, entriesKey(e), "format", 2)
	client.Set(ctx, "tripkit:seen:{default}:format", 2, 0)
	client.HSet(ctx, "tripkit:limit:{key:host}", "format", 2)

	var listed error
	for _, listed = range store.List(ctx) {
		dbtest.Names(t, listed, "upgrade")
	}
	for name, err := range map[string]error{
		"Lookup":  errorOf(store.Lookup(ctx, e.Key)),
		"Commit":  testkit.Must(store.Create(ctx, e)).Commit(),
		"List":    listed,
		"Claim":   errorOf(set.Claim(ctx, dedupe.Fingerprint{}, dedupe.Owner{})),
		"Mark":    set.Mark(ctx, make([]dedupe.Fingerprint, 1), 0),
		"Count":   errorOf(set.Count(ctx)),
		"Reserve": errorOf(limiter.Reserve(ctx, ratelimit.Turn{Key: "host", Rate: 1, Burst: 1})),
		"Pause":   limiter.Pause(ctx, "host", "", time.Hour),
	} {
		if !errors.Is(err, cache.ErrNewerFormat) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	testkit.Equal(t, "keys", len(keys(t, client)), 3)
	testkit.Equal(t, "fields", client.HLen(ctx, entriesKey(e)).Val(), 1)
}
