package diskstore_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

var noMemory = diskstore.Config{MemoryBytes: -1}

func flip(data []byte, at int) []byte {
	data[at] ^= 4
	return data
}

func TestADamagedEntryIsFetchedAgain(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for size, rounds := range map[int]int{0: 10, 500: 40, 100 << 10: 10, 2<<20 + 5: 2} {
		dir, body := t.TempDir(), storetest.Body(1, size)
		stack := cacheOn(open(t, dir, noMemory), serveBody(t, body))
		expect(t, stack, transport.CacheMiss, body)
		path := entryFiles(dir)[0]
		for _, damage := range slices.Repeat([]func([]byte) []byte{
			func([]byte) []byte { return nil },
			func(data []byte) []byte { return data[:random.IntN(len(data))] },
			func(data []byte) []byte { return flip(data, random.IntN(len(data))) },
			func(data []byte) []byte { return flip(data, random.IntN(48)) },
			func(data []byte) []byte { return flip(data, len(data)-1-random.IntN(100)) },
		}, rounds) {
			_ = os.WriteFile(path, damage(testkit.Must(os.ReadFile(path))), 0o600)
			expect(t, stack, transport.CacheMiss, body)
			expect(t, stack, transport.CacheHit, body)
		}
	}
}

func TestAnUnfinishedFileIsNoEntryAndIsLeftToItsWriter(t *testing.T) {
	for name, unfinish := range map[string]func([]byte) []byte{
		"just created":   func([]byte) []byte { return nil },
		"partly written": func(data []byte) []byte { return slices.Concat(make([]byte, 48), data[48:4096]) },
		"all but a head": func(data []byte) []byte { return slices.Concat(make([]byte, 48), data[48:]) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			storetest.Put(t, open(t, dir, noMemory), storetest.Entry("a", "", ""), storetest.Body(1, 50<<10))
			path := entryFiles(dir)[0]
			_ = os.WriteFile(path, unfinish(testkit.Must(os.ReadFile(path))), 0o600)
			testkit.Equal(t, "found", has(t, open(t, dir, noMemory), "a"), false)
			testkit.Equal(t, "files", len(entryFiles(dir)), 1)

			_ = os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour))
			testkit.Equal(t, "found once abandoned", has(t, open(t, dir, noMemory), "a"), false)
			testkit.Equal(t, "files once abandoned", len(entryFiles(dir)), 0)
		})
	}
}

func TestAReaderThatMeetsAWriterSeesNoDamageAndCostsNoEntry(t *testing.T) {
	dir, body := t.TempDir(), storetest.Body(1, 100<<10)
	writer, reader := open(t, dir, noMemory), open(t, dir, noMemory)
	for range 300 {
		e := storetest.Entry("a", "", "")
		var written atomic.Bool
		var looking sync.WaitGroup
		looking.Go(func() {
			for !written.Load() {
				for _, err := range reader.List(t.Context()) {
					testkit.Equal(t, "error", err, nil)
				}
			}
		})
		storetest.Put(t, writer, e, body)
		written.Store(true)
		looking.Wait()
		testkit.Equal(t, "files", len(entryFiles(dir)), 1)
		_ = writer.Invalidate(t.Context(), e.Key.Resource)
	}
}

func TestDamageDeepInALargeBodyIsOneReadError(t *testing.T) {
	for _, undeletable := range []bool{false, true} {
		dir, body := t.TempDir(), storetest.Body(1, 9<<20)
		stack := cacheOn(open(t, dir, diskstore.Config{}), serveBody(t, body))
		expect(t, stack, transport.CacheMiss, body)
		path := entryFiles(dir)[0]
		damaged := flip(testkit.Must(os.ReadFile(path)), 5<<20)
		_ = os.WriteFile(path, damaged, 0o600)

		page, err := testkit.Try(stack, testkit.Get(t.Context(), "http://site.test/"))
		if !errors.Is(err, cache.ErrCorrupt) || !bytes.HasPrefix(body, []byte(page.Text)) {
			t.Errorf("got %d bytes and %v, want only right ones and ErrCorrupt", len(page.Text), err)
		}
		if undeletable { // permissions would not stop root
			_ = os.WriteFile(path, damaged, 0o600)
		}
		expect(t, stack, transport.CacheMiss, body)
		expect(t, stack, transport.CacheHit, body)
	}
}

func TestAFileUnderTheWrongNameIsNotServed(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir, noMemory)
	storetest.Put(t, store, storetest.Entry("a", "", ""), []byte("a"))
	storetest.Put(t, store, storetest.Entry("b", "", ""), []byte("b"))
	paths := entryFiles(dir)
	_ = os.Rename(paths[0], paths[1])
	for _, name := range []string{"a", "b"} {
		variants, _ := store.Lookup(t.Context(), storetest.Entry(name, "", "").Key)
		testkit.Equal(t, "variants", len(variants), 0)
	}
}

func TestAFolderThatTakesNoWritesFailsNoResponse(t *testing.T) {
	dir, body := t.TempDir(), storetest.Body(1, 300<<10)
	stack := cacheOn(open(t, dir, noMemory), serveBody(t, body))
	expect(t, stack, transport.CacheMiss, body)

	// Permissions would not stop root.
	spools := filepath.Join(dir, "tripkit", "v1", "tmp")
	_ = errors.Join(os.Remove(spools), os.WriteFile(spools, nil, 0o600))
	expect(t, stack, transport.CacheHit, body)
	for range 2 {
		expect(t, stack, transport.CacheMiss, body, "Authorization: ann")
	}

	_ = os.RemoveAll(dir)
	expect(t, stack, transport.CacheMiss, body)
	expect(t, stack, transport.CacheHit, body)
}

func FuzzEntryFile(f *testing.F) {
	dir, body := f.TempDir(), []byte("the only body that may be served")
	store := open(f, dir, noMemory)
	e := storetest.Put(f, store, storetest.Entry("a", "", "", "Vary: A"), body)
	path := entryFiles(dir)[0]
	f.Add(testkit.Must(os.ReadFile(path)))
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = os.WriteFile(path, data, 0o600)
		variants, _ := store.Lookup(t.Context(), e.Key)
		for _, found := range variants {
			if read, err := storetest.Read(t, store, found, 0); err != nil || !bytes.Equal(read, body) {
				t.Errorf("got %q, %v", read, err)
			}
		}
	})
}
