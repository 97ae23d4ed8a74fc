package diskstore_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

func open(t testing.TB, dir string, config diskstore.Config) *diskstore.Store {
	store := testkit.Must(diskstore.Open(dir, config))
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func cacheOn(store cache.Store, base http.RoundTripper) http.RoundTripper {
	return testkit.Must(cache.New(cache.Config{Store: store})).Wrap(base)
}

// serveBody answers every request with body, fresh for a minute.
func serveBody(t *testing.T, body []byte) http.RoundTripper {
	return testkit.Serve(t, testkit.HTTP1, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=60")
		_, _ = w.Write(body)
	})
}

func expect(t *testing.T, stack http.RoundTripper, outcome transport.CacheOutcome, body []byte, lines ...string) {
	t.Helper()
	page := testkit.Fetch(t, stack, testkit.Get(t.Context(), "http://site.test/", lines...))
	if got := transport.ReportOf(page.Response).Cache; got != outcome || page.Text != string(body) {
		t.Errorf("got %s with %d bytes, want %s with the %d that were sent", got, len(page.Text), outcome, len(body))
	}
}

func everythingIn(dir string) map[string]fs.FileInfo {
	all := map[string]fs.FileInfo{}
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != dir {
			all[path] = info
		}
		return nil
	})
	return all
}

// entryFiles includes spools.
func entryFiles(dir string) (paths []string) {
	for path, info := range everythingIn(dir) {
		if !info.IsDir() && len(info.Name()) >= 32 {
			paths = append(paths, path)
		}
	}
	return paths
}

func has(t *testing.T, store *diskstore.Store, name string) bool {
	return len(variantsOf(t, store, storetest.Entry(name, "", "").Key)) > 0
}

// variantsOf asks as the layer does.
func variantsOf(t *testing.T, store *diskstore.Store, key cache.Key) []*cache.Entry {
	if store.Unused(store) || store.Lacks(store, key.Resource.Tag()) {
		return nil
	}
	return testkit.Must(store.Lookup(t.Context(), key))
}

func TestContract(t *testing.T) {
	for name, config := range map[string]diskstore.Config{"default": {}, "no memory": {MemoryBytes: -1}} {
		t.Run(name, func(t *testing.T) {
			storetest.TestStore(t, func(t *testing.T) cache.Store { return open(t, t.TempDir(), config) })
		})
	}
}

func TestABadConfigNamesItsField(t *testing.T) {
	for field, config := range map[string]diskstore.Config{"MaxBytes": {MaxBytes: -1}, "MaxBodyBytes": {MaxBodyBytes: -1}} {
		if _, err := diskstore.Open(t.TempDir(), config); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

func TestA304RewritesOnlyMetadataAndLasts(t *testing.T) {
	dir, body := t.TempDir(), storetest.Body(1, 100<<10)
	base := testkit.Serve(t, testkit.HTTP1, func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("ETag", `"1"`); r.Header.Get("If-None-Match") != "" {
			w.Header().Set("Cache-Control", "max-age=60")
			w.WriteHeader(http.StatusNotModified)
		}
		_, _ = w.Write(body)
	})
	expect(t, cacheOn(open(t, dir, diskstore.Config{}), base), transport.CacheMiss, body)
	before := testkit.Must(os.Stat(entryFiles(dir)[0]))
	expect(t, cacheOn(open(t, dir, diskstore.Config{}), base), transport.CacheRevalidated, body)
	expect(t, cacheOn(open(t, dir, diskstore.Config{}), base), transport.CacheHit, body)
	testkit.Equal(t, "the same file", os.SameFile(before, testkit.Must(os.Stat(entryFiles(dir)[0]))), true)
}

func TestAnotherProcessesChangesShowWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		writer, reader := open(t, dir, diskstore.Config{}), open(t, dir, diskstore.Config{})
		testkit.Equal(t, "there at first", has(t, reader, "a"), false)
		for version := range byte(2) {
			body := storetest.Body(version, 100<<10)
			e := storetest.Put(t, writer, storetest.Entry("a", "", ""), body)
			time.Sleep(time.Second)
			var found *cache.Entry
			for range 5 { // enough for the body to be held in memory
				found = testkit.Must(reader.Lookup(t.Context(), e.Key))[0]
				testkit.Equal(t, "the body read", bytes.Equal(testkit.Must(storetest.Read(t, reader, found, 0)), body), true)
			}
			testkit.Equal(t, "the body in memory", bytes.Equal(found.Body, body), true)
		}
		_ = writer.Invalidate(t.Context(), storetest.Entry("a", "", "").Key.Resource)
		time.Sleep(time.Second)
		testkit.Equal(t, "there at last", has(t, reader, "a"), false)
	})
}

func TestAnUnusedFolderShowsAnotherProcessesFirstEntry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, body := t.TempDir(), []byte("page")
		site, idle := serveBody(t, body), open(t, dir, diskstore.Config{})
		testkit.Equal(t, "Unused", idle.Unused(idle), true)
		expect(t, cacheOn(open(t, dir, diskstore.Config{}), site), transport.CacheMiss, body)
		expect(t, cacheOn(open(t, dir, diskstore.Config{}), site), transport.CacheHit, body)
		time.Sleep(time.Second / 2)
		expect(t, cacheOn(idle, site), transport.CacheHit, body)
	})
}

func TestARunOfMissesHidesNoEntry(t *testing.T) {
	for _, count := range []int{50, 2500} { // the larger shards take more than one try to list
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			other, store := open(t, dir, diskstore.Config{}), open(t, dir, diskstore.Config{})
			old := func(n int) *cache.Entry { return storetest.Entry(fmt.Sprint("old", n), []string{"", "ann"}[n%2], "") }
			for n := range count {
				storetest.Put(t, other, old(n), nil)
			}
			for round := range 3 {
				for n := range 2000 {
					testkit.Equal(t, "an entry that was never stored", has(t, store, fmt.Sprint("absent", n)), false)
				}
				if count == 50 {
					testkit.Equal(t, "Lacks", store.Lacks(store, storetest.Entry("absent", "", "").Key.Resource.Tag()), true)
				}
				for n := range count {
					testkit.Equal(t, "variants of an old entry", len(variantsOf(t, store, old(n).Key)), 1)
				}
				own, theirs := fmt.Sprint("own", round), fmt.Sprint("theirs", round)
				storetest.Put(t, store, storetest.Entry(own, "", ""), nil)
				testkit.Equal(t, "our own write, at once", has(t, store, own), true)
				storetest.Put(t, other, storetest.Entry(theirs, "", ""), nil)
				time.Sleep(time.Second / 2)
				testkit.Equal(t, "another process's write", has(t, store, theirs), true)
			}
		})
	}
}

func TestOnePassOverTheCacheLeavesWhatIsInDemandInMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := open(t, t.TempDir(), diskstore.Config{MemoryBytes: 1 << 20})
		inMemoryAfter := func(reads int, e *cache.Entry) bool {
			for range reads {
				testkit.Must(storetest.Read(t, store, testkit.Must(store.Lookup(t.Context(), e.Key))[0], 0))
			}
			return testkit.Must(store.Lookup(t.Context(), e.Key))[0].Body != nil
		}
		early := storetest.Put(t, store, storetest.Entry("early", "", ""), make([]byte, 100<<10))
		late := storetest.Put(t, store, storetest.Entry("late", "", ""), make([]byte, 100<<10))
		testkit.Equal(t, "in memory before the pass", inMemoryAfter(5, early), true)
		for n := range 500 {
			e := storetest.Put(t, store, storetest.Entry(fmt.Sprint(n), "", ""), make([]byte, 4<<10))
			testkit.Equal(t, "variants", len(testkit.Must(store.Lookup(t.Context(), e.Key))), 1)
		}
		testkit.Equal(t, "in memory after the pass", inMemoryAfter(0, early), true)
		testkit.Equal(t, "in memory once in demand", inMemoryAfter(5, late), true)
	})
}

func TestNoSecretIsAtRest(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	stack := cacheOn(open(t, dir, diskstore.Config{}), testkit.Serve(t, testkit.HTTP1, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/unusable" {
			testkit.AddLines(w.Header(), "Cache-Control: max-age=60", "Vary: Authorization, Cookie, X-Api-Key, X-Plain", "Set-Cookie: s=hush")
		}
		fmt.Fprint(w, "page")
	}))
	for _, url := range []string{"http://ann:hush@site.test/?api_key=hush&access_token=hush&password=hush", "http://site.test/unusable"} {
		testkit.Fetch(t, stack, testkit.Get(t.Context(), url, "Authorization: Bearer hush", "Cookie: s=hush", "X-Api-Key: hush", "X-Plain: hush"))
	}
	testkit.Equal(t, "entries", len(entryFiles(dir)), 1)
	for path, info := range everythingIn(filepath.Dir(dir)) {
		content, _ := os.ReadFile(path)
		if strings.Contains(path+string(content), "hush") {
			t.Errorf("%s holds a secret", path)
		}
		if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	}
}

func TestFilesThatAreNotOursAreLeftAlone(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir, diskstore.Config{MaxBytes: 64 << 10})
	storetest.Put(t, store, storetest.Entry("a", "ann", ""), nil)
	strangers := []string{filepath.Join(dir, strings.Repeat("a", 32))}
	for path, info := range everythingIn(dir) {
		if info.IsDir() {
			strangers = append(strangers, filepath.Join(path, "notes.txt"))
		}
	}
	for _, path := range strangers {
		_ = os.WriteFile(path, []byte("mine"), 0o600)
		_ = os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0))
	}
	_ = store.Invalidate(t.Context(), storetest.Entry("a", "", "").Key.Resource)
	for i := range 50 {
		storetest.Put(t, store, storetest.Entry(fmt.Sprint(i), "", ""), nil)
	}
	testkit.Must(testkit.Must(cache.New(cache.Config{Store: store})).Clear(t.Context()))
	for _, path := range strangers {
		testkit.Equal(t, path, string(testkit.Must(os.ReadFile(path))), "mine")
	}
	testkit.Equal(t, "files with names like ours", len(entryFiles(dir)), 1)
}

func TestANewerFolderIsRefused(t *testing.T) {
	dir := t.TempDir()
	_ = os.MkdirAll(filepath.Join(dir, "tripkit", "v2"), 0o700)
	if _, err := diskstore.Open(dir, diskstore.Config{}); !errors.Is(err, cache.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}

// The folder in testdata was written in format 1, and must never be written again.
func TestAFolderInFormat1Opens(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	stack := testkit.Must(cache.New(cache.Config{Store: open(t, dir, diskstore.Config{}), Mode: cache.Offline})).Wrap(nil)
	for _, lines := range [][]string{{"Accept-Language: de"}, {"Accept-Language: fr"}, {"Accept-Language: de", "Authorization: ann"}} {
		expect(t, stack, transport.CacheStale, []byte(strings.Join(lines, "\n")), lines...)
	}
}

func TestFurtherVariantsStayInViewWhateverHappensToTheFirst(t *testing.T) {
	dir := t.TempDir()
	store := open(t, dir, diskstore.Config{})
	put := func(variant string) *cache.Entry {
		return storetest.Put(t, store, storetest.Entry("page", "", variant), []byte(variant))
	}
	first := put("a")
	seenByAnother := func() int {
		return len(testkit.Must(open(t, dir, diskstore.Config{}).Lookup(t.Context(), first.Key)))
	}
	put("b")
	put("c")
	testkit.Equal(t, "variants", seenByAnother(), 3)
	first = put("a")
	testkit.Equal(t, "once the first was replaced", seenByAnother(), 3)
	testkit.Equal(t, "deleting", store.Delete(t.Context(), first), nil)
	testkit.Equal(t, "once another took its place", seenByAnother(), 2)
}

// The fixture of format 1 above has only heads that allow for further variants.
func TestASoleVariantInFormat1Opens(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1-sole")); err != nil {
		t.Fatal(err)
	}
	variants := testkit.Must(open(t, dir, diskstore.Config{}).Lookup(t.Context(), storetest.Entry("page", "", "a").Key))
	testkit.Equal(t, "one variant, with its body", len(variants) == 1 && string(variants[0].Body) == "sole", true)
}

func TestARunOfMissesSparesTheDiskForAWrapperToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		store, late := open(t, dir, diskstore.Config{}), storetest.Entry("late", "", "")
		for range 100 {
			testkit.Must(store.Lookup(t.Context(), late.Key))
		}
		storetest.Put(t, open(t, dir, diskstore.Config{}), late, nil)
		testkit.Equal(t, "variants, by the listing", len(testkit.Must(store.Lookup(t.Context(), late.Key))), 0)
		time.Sleep(time.Second / 2)
		testkit.Equal(t, "variants, once it is outdated", len(testkit.Must(store.Lookup(t.Context(), late.Key))), 1)
	})
}
