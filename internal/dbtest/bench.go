package dbtest

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/dedupe/settest"
)

// Sizes calls run for a small and a large number of entries, to show what grows with it.
func Sizes(b *testing.B, run func(b *testing.B, entries int)) {
	for _, entries := range []int{1000, 200_000} {
		b.Run(fmt.Sprint("entries=", entries), func(b *testing.B) { run(b, entries) })
	}
}

// Concurrently times operation with 1 and with 64 goroutines. No two calls get the same n.
func Concurrently(b *testing.B, name string, operation func(b *testing.B, n int) error) {
	var calls atomic.Int64
	for _, goroutines := range []int{1, 64} {
		b.Run(fmt.Sprint(name, "/goroutines=", goroutines), func(b *testing.B) {
			b.ReportAllocs()
			spread(b, goroutines, b.N, func(int) error { return operation(b, int(calls.Add(1))) })
		})
	}
}

func spread(b *testing.B, goroutines, count int, operation func(i int) error) {
	var next atomic.Int64
	var group sync.WaitGroup
	for range goroutines {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < count && !b.Failed(); i = int(next.Add(1)) - 1 {
				if err := operation(i); err != nil {
					b.Error(err)
				}
			}
		})
	}
	group.Wait()
}

// BenchmarkCache fills an empty store with entries of 1 KiB and times it. full is
// then called to get a store on the same data that must evict to make room.
func BenchmarkCache(b *testing.B, store cache.Store, entries int, full func() cache.Store) {
	body, keys := storetest.Body(1, 1<<10), make([]cache.Key, entries)
	put := func(b *testing.B, n int) *cache.Entry {
		e := storetest.Entry(fmt.Sprint(n), "", "", "Content-Type: text/html", "Cache-Control: max-age=60", `ETag: "abc"`)
		w, err := store.Create(b.Context(), e.WithBody(int64(len(body)), nil))
		if err == nil {
			_, _ = w.Write(body) // Commit repeats its error
			err = w.Commit()
		}
		if err != nil {
			b.Error(err)
		}
		return e
	}
	spread(b, 8, entries, func(i int) error { keys[i] = put(b, -i).Key; return nil })

	Concurrently(b, "hit", func(b *testing.B, _ int) error {
		variants, err := store.Lookup(b.Context(), keys[rand.N(entries)])
		if err == nil && (len(variants) != 1 || len(variants[0].Body) != len(body)) {
			err = io.ErrUnexpectedEOF
		}
		return err
	})
	b.Run("list", func(b *testing.B) {
		for b.Loop() {
			listed := 0
			for _, err := range store.List(b.Context()) {
				Check(b, err)
				listed++
			}
			if listed != entries {
				b.Fatalf("listed %d", listed)
			}
		}
	})
	store = full()
	Concurrently(b, "store", func(b *testing.B, n int) error { put(b, n); return nil })
}

// BenchmarkSet fills an empty set with marks and times it.
func BenchmarkSet(b *testing.B, set dedupe.Set, entries int) {
	marked := make([]dedupe.Fingerprint, entries)
	for i := range marked {
		marked[i] = settest.Fingerprint(-i)
	}
	for batch := range slices.Chunk(marked, dedupe.MaxBatch) {
		Check(b, set.Mark(b.Context(), batch, 0))
	}
	claim := func(b *testing.B, fp dedupe.Fingerprint, want dedupe.Verdict) error {
		got, err := set.Claim(b.Context(), fp, dedupe.Owner{1})
		if err == nil && got != want {
			err = fmt.Errorf("got the verdict %d, want %d", got, want)
		}
		return err
	}
	b.Run("count", func(b *testing.B) {
		for b.Loop() {
			if count, err := set.Count(b.Context()); count != int64(entries) {
				b.Fatal(count, err)
			}
		}
	})
	Concurrently(b, "seen", func(b *testing.B, _ int) error { return claim(b, marked[rand.N(entries)], dedupe.Done) })
	Concurrently(b, "claim+mark", func(b *testing.B, n int) error {
		fp := settest.Fingerprint(n)
		if err := claim(b, fp, dedupe.Granted); err != nil {
			return err
		}
		return set.Mark(b.Context(), []dedupe.Fingerprint{fp}, 0)
	})
}
