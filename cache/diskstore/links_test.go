//go:build unix

package diskstore_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/internal/testkit"
)

// linkedIn returns a cache folder in which name is a link to target.
func linkedIn(t *testing.T, name, target string) (dir string) {
	dir = t.TempDir()
	root := filepath.Join(dir, "tripkit", "v1")
	testkit.Equal(t, "making the folder", os.MkdirAll(root, 0o700), nil)
	testkit.Equal(t, "linking", os.Symlink(target, filepath.Join(root, name)), nil)
	return dir
}

// copyOf returns a copy of dir whose files are links, as cp -al and cp -rs make.
func copyOf(t *testing.T, dir string, link func(from, to string) error) string {
	copied := t.TempDir()
	testkit.Equal(t, "copying", filepath.WalkDir(dir, func(path string, file fs.DirEntry, _ error) error {
		if file.IsDir() {
			return os.MkdirAll(copied+path[len(dir):], 0o700)
		}
		return link(path, copied+path[len(dir):])
	}), nil)
	return copied
}

func TestLinksInPlaceOfTheBookkeepingChangeNothingOutside(t *testing.T) {
	const notes = "d41d8cd98f00b204e9800998ecf8427e" // named like a spool
	text := strings.Repeat("keep ", 2000)
	for _, name := range []string{"bell", "usage", "lock", "tmp"} {
		for _, target := range []string{notes, ".", "new", "gone/new"} {
			t.Run(name+" to "+target, func(t *testing.T) {
				outside := t.TempDir()
				path := filepath.Join(outside, notes)
				testkit.Equal(t, "writing", os.WriteFile(path, []byte(text), 0o600), nil)
				testkit.Equal(t, "ageing", os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)), nil)
				store := open(t, linkedIn(t, name, filepath.Join(outside, target)), diskstore.Config{})
				storetest.Put(t, store, storetest.Entry("page", "", ""), storetest.Body(1, 256<<10))
				testkit.Equal(t, "stored", has(t, store, "page"), true)
				testkit.Equal(t, "files outside", len(testkit.Must(os.ReadDir(outside))), 1)
				testkit.Equal(t, "untouched", string(testkit.Must(os.ReadFile(path))) == text, true)
			})
		}
	}
}

func TestALinkedCopyForgetsWhatAWriteMadeObsolete(t *testing.T) {
	for _, link := range []func(from, to string) error{os.Link, os.Symlink} {
		dir := t.TempDir()
		original := open(t, dir, diskstore.Config{})
		storetest.Put(t, original, storetest.Entry("page", "ann", "light"), nil)
		key := storetest.Put(t, original, storetest.Entry("page", "ann", "dark"), nil).Key
		copied := open(t, copyOf(t, dir, link), diskstore.Config{})
		testkit.Equal(t, "variants in the copy", len(variantsOf(t, copied, key)), 2)
		testkit.Equal(t, "invalidating", copied.Invalidate(t.Context(), key.Resource), nil)
		testkit.Equal(t, "left in the copy", len(variantsOf(t, copied, key)), 0)
		testkit.Equal(t, "left in the original", len(entryFiles(dir)), 2)
	}
}

func TestEmptyingAHardLinkedCopyMakesNoRoomInTheOriginal(t *testing.T) {
	const fit = 64
	dir, config := t.TempDir(), diskstore.Config{MaxBytes: fit * 4096}
	fill := func(prefix string) {
		store := open(t, dir, config)
		putMany(t, store, prefix, fit-4)
		testkit.Equal(t, "closing", store.Close(), nil)
	}
	fill("old")
	copied := open(t, copyOf(t, dir, os.Link), config)
	for e, err := range copied.List(t.Context()) {
		testkit.Equal(t, "listing", err, nil)
		testkit.Equal(t, "deleting", copied.Delete(t.Context(), e), nil)
	}
	testkit.Equal(t, "closing", copied.Close(), nil)
	fill("new")
	if held := len(entryFiles(dir)); held > fit {
		t.Errorf("%d entries, where %d fit", held, fit)
	}
}

func TestLinksToEntriesThatAreGoneAreEvicted(t *testing.T) {
	const fit = 16
	dir := t.TempDir()
	putMany(t, open(t, dir, diskstore.Config{}), "old", fit)
	copied := copyOf(t, dir, os.Symlink)
	testkit.Equal(t, "removing the original", os.RemoveAll(dir), nil)
	putMany(t, open(t, copied, diskstore.Config{MaxBytes: fit * 4096}), "new", 4*fit)
	for path, info := range everythingIn(copied) {
		testkit.Equal(t, path+" is a link", info.Mode()&fs.ModeSymlink != 0, false)
	}
}
