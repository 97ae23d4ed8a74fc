package tripkit_test

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

// A watchedStore passes the outcome of each lookup through a function.
type watchedStore struct {
	cache.Store
	after func() error
}

func (s *watchedStore) Lookup(ctx context.Context, key cache.Key) ([]*cache.Entry, error) {
	variants, err := s.Store.Lookup(ctx, key)
	return variants, errors.Join(err, s.after())
}

// playWatched begins each scene with an empty store.
func playWatched(t *testing.T, answer script, act func(*scene, *watchedStore)) {
	t.Helper()
	store := &watchedStore{}
	play(t, tripkit.Config{Cache: cache.Config{Store: store}}, answer, func(s *scene) {
		store.Store = testkit.Must(cache.NewMemoryStore(cache.MemoryConfig{}))
		act(s, store)
	})
}

func answerByPath(_ int64, w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("If-None-Match") != "" {
		reply(w, 304, "", `ETag: "1"`)
	} else {
		reply(w, 200, "page", `ETag: "1"`, "Cache-Control: "+r.URL.Path[1:])
	}
}

func TestEachRequestCostsOneLookup(t *testing.T) {
	playWatched(t, answerByPath, func(s *scene, store *watchedStore) {
		var lookups atomic.Int64
		store.after = func() error { lookups.Add(1); return nil }
		for _, step := range []struct {
			path string
			want transport.CacheOutcome
		}{
			{"/max-age=60", transport.CacheMiss}, {"/max-age=60", transport.CacheHit},
			{"/no-cache", transport.CacheMiss}, {"/no-cache", transport.CacheRevalidated},
			{"/no-store", transport.CacheMiss}, {"/no-store", transport.CacheMiss},
		} {
			page, report := s.get(step.path)
			testkit.Equal(s, "the page", page.Text, "page")
			testkit.Equal(s, "the outcome for "+step.path, report.Cache, step.want)
			testkit.Equal(s, "lookups for "+step.path, lookups.Swap(0), 1)
		}
	})
}

func TestAFailedLookupCountsOnce(t *testing.T) {
	playWatched(t, answerByPath, func(s *scene, store *watchedStore) {
		store.after = func() error { return errors.New("down") }
		s.get("/max-age=60")
		testkit.Equal(s, "store errors", s.kit.Counters().StoreErrors, 1)
	})
}

func TestAFetchThatEndsDuringASlowLookupIsNotRepeated(t *testing.T) {
	playWatched(t, answerByPath, func(s *scene, store *watchedStore) {
		store.after = func() error { time.Sleep(time.Second); return nil }
		var early sync.WaitGroup
		early.Go(func() { s.get("/max-age=60") })
		time.Sleep(time.Second / 2)
		_, report := s.get("/max-age=60")
		early.Wait()
		testkit.Equal(s, "the outcome", report.Cache, transport.CacheHit)
		testkit.Equal(s, "requests at the origin", s.requests.Load(), 1)
	})
}

func TestAReadAfterAWriteGetsNothingFromALookupBeforeIt(t *testing.T) {
	playWatched(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			time.Sleep(2 * time.Second)
		}
		answerByPath(n, w, r)
	}, func(s *scene, store *watchedStore) {
		store.after = func() error { time.Sleep(time.Second); return nil }
		s.get("/no-cache")
		var early sync.WaitGroup
		early.Go(func() { s.get("/no-cache") })
		time.Sleep(time.Second / 2)
		testkit.Fetch(s, s.stack, testkit.Request(s.Context(), http.MethodPut, "http://site.test/no-cache", nil))
		_, report := s.get("/no-cache")
		early.Wait()
		testkit.Equal(s, "the outcome", report.Cache, transport.CacheMiss)
	})
}
