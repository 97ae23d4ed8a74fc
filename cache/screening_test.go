package cache_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

func TestTheMemoryStoreLacksExactlyWhatHasLeftIt(t *testing.T) {
	store := testkit.Must(cache.NewMemoryStore(cache.MemoryConfig{MaxBytes: 20 << 10}))
	var all []*cache.Entry
	for n := range 100 { // most are evicted
		for range 2 {
			all = append(all, storetest.Put(t, store, storetest.Entry(fmt.Sprint(n), "ann", ""), nil))
		}
	}
	testkit.Equal(t, "Delete", store.Delete(t.Context(), all[199]), nil)
	testkit.Equal(t, "Invalidate", store.Invalidate(t.Context(), all[197].Key.Resource), nil)
	held := 0
	for _, e := range all {
		variants := len(testkit.Must(store.Lookup(t.Context(), e.Key)))
		held += variants
		testkit.Equal(t, "Lacks "+e.URL, store.Lacks(store, e.Key.Resource.Tag()), variants == 0)
	}
	testkit.Equal(t, "some were kept and some evicted", held > 0 && held < 100, true)
}

func TestURLsThatShareATagStayApart(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.answer(200, "first", fresh)
		s.get("/5790", miss, "first")
		s.answer(200, "second", fresh)
		s.get("/48250", miss, "second")
		s.get("/5790", hit, "first")
		s.get("/48250", hit, "second")
		tags := map[cache.Tag]int{}
		for e, err := range s.layer.List(s.Context()) {
			testkit.Equal(s, "List", err, nil)
			tags[e.Key.Resource.Tag()]++
		}
		testkit.Equal(s, "tags", len(tags), 1)
	})
}

// screened counts the questions to a store that screens.
type screened struct {
	unplugged
	memory           *cache.MemoryStore
	screens, lookups int
}

func newScreened() *screened {
	memory := testkit.Must(cache.NewMemoryStore(cache.MemoryConfig{}))
	return &screened{Store: memory, memory: memory}
}

func (s *screened) Unused(cache.Store) bool { return s.memory.Unused(s.memory) }

func (s *screened) Lacks(_ cache.Store, tag cache.Tag) bool {
	s.screens++
	return s.memory.Lacks(s.memory, tag)
}

func (s *screened) Lookup(ctx context.Context, key cache.Key) ([]*cache.Entry, error) {
	s.lookups++
	return s.memory.Lookup(ctx, key)
}

func TestAScreenedMissAsksTheStoreOnce(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		store := newScreened()
		s.use(cache.Config{Store: store})
		s.stack = testkit.Must(dedupe.NewCoalescer(dedupe.CoalescerConfig{})).Wrap(s.stack)
		s.answer(200, "page", fresh)
		s.get("/a", miss, "page")
		s.get("/b", miss, "page")
		testkit.Equal(s, "screens and lookups", [2]int{store.screens, store.lookups}, [2]int{1, 0})
		s.get("/b", hit, "page")
	})
}

func TestScreenedMissesPayAnOwedInvalidation(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		store := newScreened()
		s.use(cache.Config{Store: store})
		s.answer(200, "page", fresh)
		s.get("/a", miss, "page")
		store.down.Store(true)
		s.expect(s.request("PUT", "/a", "new"), bypass, "page")
		store.down.Store(false)
		s.get("/b", miss, "page")
		testkit.Equal(s, "entries", testkit.Must(s.layer.Stats(s.Context())).Entries, 1)
	})
}

type heir struct{ *screened }

func (heir) Inherited(*http.Request) (http.Header, []byte) {
	return http.Header{"Etag": {`"1"`}}, []byte("old")
}

func TestAScreenedStoreStillInherits(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.use(cache.Config{Store: heir{newScreened()}})
		s.answer(304, "", `ETag: "1"`, fresh)
		s.get("/a", transport.CacheRevalidated, "old")
		s.get("/a", hit, "old")
	})
}

func TestARunOfHitsIsNotScreenedAndARunOfMissesIs(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		store := newScreened()
		s.use(cache.Config{Store: store})
		s.answer(200, "page", fresh)
		s.get("/a", miss, "page")
		for range 5 {
			s.get("/a", hit, "page")
		}
		testkit.Equal(s, "screens and lookups after the hits", [2]int{store.screens, store.lookups}, [2]int{1, 5})
		for n := range 5 {
			s.get(fmt.Sprint("/", n), miss, "page")
		}
		testkit.Equal(s, "screens and lookups after the misses", [2]int{store.screens, store.lookups}, [2]int{5, 6})
	})
}
