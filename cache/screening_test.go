package cache_test

import (
	"fmt"
	"testing"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/internal/testkit"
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
		for e := range s.layer.List(s.Context()) {
			tags[e.Key.Resource.Tag()]++
		}
		testkit.Equal(s, "tags", len(tags), 1)
	})
}
