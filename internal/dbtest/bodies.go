package dbtest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"testing"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/internal/dbcache"
	"tripkit.example/tripkit/internal/testkit"
)

const streamedSize = cache.VerifiedSize + 2*dbcache.ChunkSize

// Bodies checks how bodies are cut into chunks and put together. store takes 16 MiB
// and no more. damage changes one byte of a chunk of an entry, where it is kept.
func Bodies(t *testing.T, store cache.Store, damage func(e *cache.Entry, position int)) {
	t.Run("any size and offset", func(t *testing.T) { anySizeAndOffset(t, store) })
	t.Run("many variants", func(t *testing.T) { manyVariants(t, store) })
	t.Run("a stream outlives its entry", func(t *testing.T) { streamOutlivesEntry(t, store) })
	t.Run("too large", func(t *testing.T) { tooLarge(t, store) })
	t.Run("damage is never served", func(t *testing.T) { damageIsNeverServed(t, store, damage) })
}

// Variants returns what store has under the key of e.
func Variants(t testing.TB, store cache.Store, e *cache.Entry) []*cache.Entry {
	t.Helper()
	variants, err := store.Lookup(t.Context(), e.Key)
	Check(t, err)
	return variants
}

func anySizeAndOffset(t *testing.T, store cache.Store) {
	const chunk = dbcache.ChunkSize
	for _, size := range []int{0, chunk - 1, chunk, chunk + 1, 4 * chunk, 4*chunk + 1} {
		body := storetest.Body(1, size)
		e := storetest.Put(t, store, storetest.Entry("sizes", "", ""), body)
		for _, offset := range []int{0, min(chunk-1, size), min(chunk, size), size} {
			if got, err := storetest.Read(t, store, e, int64(offset)); err != nil || !bytes.Equal(got, body[offset:]) {
				t.Errorf("%d bytes from %d on: got %d, %v", size, offset, len(got), err)
			}
		}
		testkit.Equal(t, "whether the body came with the lookup", Variants(t, store, e)[0].Body != nil, size <= chunk)
	}
}

func manyVariants(t *testing.T, store cache.Store) {
	var last *cache.Entry
	for i := range 20 {
		name := fmt.Sprint(i)
		last = storetest.Put(t, store, storetest.Entry("variants", "", name, "X-Body: "+name), []byte(name))
	}
	variants, inline := Variants(t, store, last), 0
	for _, e := range variants {
		body, err := storetest.Read(t, store, e, 0)
		Check(t, err)
		testkit.Equal(t, "the body", string(body), e.Header().Get("X-Body"))
		if e.Body != nil {
			inline++
		}
	}
	if len(variants) != 20 || inline > 3 {
		t.Errorf("one lookup carried %d variants and %d bodies", len(variants), inline)
	}
}

func streamOutlivesEntry(t *testing.T, store cache.Store) {
	want := storetest.Body(2, streamedSize)
	e := storetest.Put(t, store, storetest.Entry("stream", "ann", ""), want)
	body, err := store.OpenBody(t.Context(), e, 0)
	Check(t, err)
	defer body.Close()
	Check(t, store.Invalidate(t.Context(), e.Key.Resource))
	testkit.Equal(t, "variants left", len(Variants(t, store, e)), 0)
	if got, err := io.ReadAll(body); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %d bytes and %v", len(got), err)
	}
}

func tooLarge(t *testing.T, store cache.Store) {
	const size = 16<<20 + 1
	e := storetest.Entry("large", "", "")
	if _, err := store.Create(t.Context(), e.WithBody(size, nil)); !errors.Is(err, cache.ErrTooLarge) {
		t.Errorf("Create: got %v", err)
	}
	w, err := store.Create(t.Context(), e)
	Check(t, err)
	_, err = w.Write(make([]byte, 1<<20))
	Check(t, err)
	if _, err := w.Write(make([]byte, size-1<<20)); !errors.Is(err, cache.ErrTooLarge) || w.Commit() == nil {
		t.Errorf("Write: got %v, and Commit should fail too", err)
	}
	testkit.Equal(t, "variants", len(Variants(t, store, e)), 0)
}

func damageIsNeverServed(t *testing.T, store cache.Store, damage func(*cache.Entry, int)) {
	for _, size := range []int{100, 2 << 20, streamedSize} {
		want := storetest.Body(3, size)
		e := storetest.Put(t, store, storetest.Entry("damage", "", ""), want)
		damage(e, (size-1)/dbcache.ChunkSize)
		var got []byte
		variants, err := store.Lookup(t.Context(), e.Key)
		if len(variants) > 0 {
			got, err = storetest.Read(t, store, variants[0], 0)
		}
		if !errors.Is(err, cache.ErrCorrupt) || !bytes.HasPrefix(want, got) || size <= cache.VerifiedSize && len(got) > 0 {
			t.Errorf("of %d damaged bytes, got %d and %v", size, len(got), err)
		}
		testkit.Equal(t, "variants left", len(Variants(t, store, e)), 0)
	}
}
