package sqlitestore_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/contrib/sqlitestore"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/testkit"
)

func put(t testing.TB, db *sqlitestore.DB, name any, size int) *cache.Entry {
	return storetest.Put(t, db.Cache(), storetest.Entry(fmt.Sprint(name), "", ""), make([]byte, size))
}

func isStored(t testing.TB, db *sqlitestore.DB, name any) bool {
	return len(dbtest.Variants(t, db.Cache(), storetest.Entry(fmt.Sprint(name), "", ""))) > 0
}

func TestTheLeastRecentlyUsedGoesFirst(t *testing.T) {
	const size = 100_000
	config := sqlitestore.Config{MaxBytes: 3.5 * size, MaxBodyBytes: size}
	for _, restart := range []bool{false, true} {
		path := newPath(t)
		db := open(t, path, config)
		for _, name := range []string{"a", "b", "c"} {
			put(t, db, name, size)
		}
		isStored(t, db, "a")
		if restart {
			dbtest.Check(t, db.Close())
			db = open(t, path, config)
		}
		put(t, db, "d", size)
		for _, name := range []string{"a", "b", "c", "d"} {
			testkit.Equal(t, name+" is stored", isStored(t, db, name), name != "b")
		}
	}
}

func TestTheFileKeepsToMaxBytes(t *testing.T) {
	t.Parallel()
	const maxBytes, emptySchema = 512 << 10, 40 << 10
	for size, count := range map[int]int{100: 1200, 2100: 300, 4200: 250, 60_000: 30} {
		path := newPath(t)
		db := open(t, path, sqlitestore.Config{MaxBytes: maxBytes, Timeout: patient})
		for i := range count {
			put(t, db, i, size)
		}
		testkit.Equal(t, "the first is stored", isStored(t, db, 0), false)
		dbtest.Check(t, db.Close())
		if got := testkit.Must(os.Stat(path)).Size() - emptySchema; got > maxBytes*115/100 || got < maxBytes*70/100 {
			t.Errorf("with bodies of %d bytes, the cache takes %d", size, got)
		}
	}
}

func TestEvictionNeverTouchesTheSeenSet(t *testing.T) {
	db := open(t, newPath(t), sqlitestore.Config{MaxBytes: 20 << 10})
	dbtest.Check(t, db.Set("").Mark(t.Context(), dbtest.Fingerprints("", 2000), 0))
	for i := range 50 {
		put(t, db, i, 1000)
	}
	testkit.Equal(t, "the first is stored", isStored(t, db, 0), false)
	testkit.Equal(t, "the last is stored", isStored(t, db, 49), true)
	testkit.Equal(t, "marks", testkit.Must(db.Set("").Count(t.Context())), 2000)
}

func TestTheChunksOfAKilledDownloadAreSweptAndNeverCommitted(t *testing.T) {
	path := newPath(t)
	db, handle := open(t, path, sqlitestore.Config{}), connect(t, path)
	w := testkit.Must(db.Cache().Create(t.Context(), storetest.Entry("a", "", "")))
	testkit.Must(w.Write(make([]byte, 1<<20)))
	put(t, db, "b", 10)
	testkit.Equal(t, "chunks while it may still go on", number(t, handle, "SELECT count(*) FROM tripkit_chunks"), 5)

	testkit.Must(handle.Exec("UPDATE tripkit_entries SET used = used - 3600e6"))
	dbtest.Check(t, db.Cache().Delete(t.Context(), put(t, db, "b", 20)))
	testkit.Equal(t, "Commit is ErrGone", errors.Is(w.Commit(), cache.ErrGone), true)
	testkit.Equal(t, "chunks", number(t, handle, "SELECT count(*) FROM tripkit_chunks"), 0)
	testkit.Equal(t, "bytes", number(t, handle, "SELECT cache_bytes FROM tripkit_meta"), 0)
}
