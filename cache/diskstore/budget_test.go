package diskstore_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

func bytesIn(dir string) (total int64) {
	for _, info := range everythingIn(dir) {
		if !info.IsDir() {
			total += info.Size()
		}
	}
	return total
}

func TestTheLimitHoldsAcrossRestarts(t *testing.T) {
	const limit = 1 << 20
	dir, body := t.TempDir(), storetest.Body(1, 20_000)
	for run := range 25 {
		store := testkit.Must(diskstore.Open(dir, diskstore.Config{MaxBytes: limit}))
		for i := range 20 {
			storetest.Put(t, store, storetest.Entry(fmt.Sprint(run, i/2), []string{"", "ann"}[run%2], fmt.Sprint(i)), body)
			if used := bytesIn(dir); used > limit || run > 5 && used < limit/2 {
				t.Fatalf("%d bytes are in use in run %d", used, run)
			}
		}
		switch run % 5 {
		case 0:
			_ = store.Close() // the other runs end as in a crash
		case 1:
			_ = os.WriteFile(filepath.Join(dir, "tripkit", "v1", "usage"), make([]byte, 11), 0o600)
		}
	}
}

func TestTheLeastRecentlyUsedGoFirst(t *testing.T) {
	for _, restart := range []bool{false, true} {
		dir, config := t.TempDir(), diskstore.Config{MaxBytes: 1 << 20}
		store := open(t, dir, config)
		put := func(name string) {
			storetest.Put(t, store, storetest.Entry(name, "", ""), make([]byte, 300_000))
			time.Sleep(20 * time.Millisecond) // file times are coarse
		}
		put("a")
		put("b")
		put("c")
		has(t, store, "a")
		if restart {
			_ = store.Close()
			store = open(t, dir, config)
		}
		put("d")
		for name, want := range map[string]bool{"a": true, "b": false, "c": true, "d": true} {
			testkit.Equal(t, fmt.Sprint(name, " is kept, restart ", restart), has(t, store, name), want)
		}
	}
}

func TestOnlyAWriterEvicts(t *testing.T) {
	dir := t.TempDir()
	large := open(t, dir, diskstore.Config{})
	var last *cache.Entry
	for i := range 100 {
		last = storetest.Put(t, large, storetest.Entry(fmt.Sprint(i), "", ""), make([]byte, 10_000))
	}
	_ = large.Close()
	small := open(t, dir, diskstore.Config{MaxBytes: 100_000})
	_ = small.Delete(t.Context(), last)
	testkit.Equal(t, "entries", len(entryFiles(dir)), 99)
	storetest.Put(t, small, storetest.Entry("new", "", ""), nil)
	if used := bytesIn(dir); used > 100_000 {
		t.Errorf("%d bytes are in use", used)
	}
}

func TestAnOversizeBodyStreamsThrough(t *testing.T) {
	dir, body := t.TempDir(), storetest.Body(1, 300<<10)
	store := open(t, dir, diskstore.Config{MaxBodyBytes: 200 << 10})
	expect(t, cacheOn(store, serveBody(t, body)), transport.CacheMiss, body)
	testkit.Equal(t, "files", len(entryFiles(dir)), 0)
	if _, err := store.Create(t.Context(), storetest.Entry("a", "", "").WithBody(300<<10, nil)); !errors.Is(err, cache.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestOldSpoolsAreSwept(t *testing.T) {
	dir := t.TempDir()
	spools := filepath.Join(dir, "tripkit", "v1", "tmp")
	old, young := filepath.Join(spools, strings.Repeat("a", 32)), filepath.Join(spools, strings.Repeat("b", 32))
	_ = errors.Join(os.MkdirAll(spools, 0o700), os.WriteFile(old, nil, 0o600), os.WriteFile(young, nil, 0o600))
	_ = os.Chtimes(old, time.Time{}, time.Now().Add(-time.Hour))
	storetest.Put(t, open(t, dir, diskstore.Config{}), storetest.Entry("a", "", ""), nil)
	testkit.Equal(t, "spools", fmt.Sprint(entryFiles(spools)), fmt.Sprint([]string{young}))
}
