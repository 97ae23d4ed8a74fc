package sqlitestore_test

import (
	"database/sql"
	"path/filepath"
	"testing"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/contrib/sqlitestore"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/dedupe/settest"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/testkit"
)

// patient keeps a busy machine from failing the tests that are not about timeouts.
const patient = time.Minute

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "tripkit.db") }

func open(t testing.TB, path string, config sqlitestore.Config) *sqlitestore.DB {
	t.Helper()
	db, err := sqlitestore.Open(path, config)
	dbtest.Check(t, err)
	t.Cleanup(func() { dbtest.Check(t, db.Close()) })
	return db
}

// connect opens a database as any other program would.
func connect(t testing.TB, source string) *sql.DB {
	handle := testkit.Must(sql.Open("sqlite", source))
	handle.SetMaxOpenConns(1)
	t.Cleanup(func() { handle.Close() })
	return handle
}

func number(t testing.TB, handle *sql.DB, query string) (n int64) {
	t.Helper()
	dbtest.Check(t, handle.QueryRow(query).Scan(&n))
	return n
}

func errorOf[T any](_ T, err error) error { return err }

func TestContractsOnAFile(t *testing.T) {
	t.Parallel()
	testContracts(t, func(t *testing.T, config sqlitestore.Config) *sqlitestore.DB { return open(t, newPath(t), config) })
}

func TestContractsOnTheCallersSingleConnection(t *testing.T) {
	t.Parallel()
	testContracts(t, func(t *testing.T, config sqlitestore.Config) *sqlitestore.DB {
		handle := connect(t, ":memory:?_txlock=immediate")
		testkit.Must(handle.Exec("CREATE TABLE own (n); INSERT INTO own VALUES (7)"))
		db := testkit.Must(sqlitestore.New(handle, config))
		t.Cleanup(func() {
			dbtest.Check(t, db.Close())
			testkit.Equal(t, "the caller's row", number(t, handle, "SELECT n FROM own"), 7)
		})
		return db
	})
}

func testContracts(t *testing.T, open func(*testing.T, sqlitestore.Config) *sqlitestore.DB) {
	config := sqlitestore.Config{Lease: time.Second, Timeout: patient}
	storetest.TestStore(t, func(t *testing.T) cache.Store { return open(t, config).Cache() })
	settest.TestSet(t, func(t *testing.T) dedupe.Set { return open(t, config).Set("") })
}

func TestBodies(t *testing.T) {
	t.Parallel()
	path := newPath(t)
	store := open(t, path, sqlitestore.Config{MaxBodyBytes: 16 << 20, Timeout: patient}).Cache()
	handle := connect(t, path+"?_busy_timeout=60000")
	dbtest.Bodies(t, store, func(e *cache.Entry, position int) {
		const where = " WHERE entry = (SELECT id FROM tripkit_entries WHERE body_id = ?1) AND position = ?2"
		var chunk []byte
		dbtest.Check(t, handle.QueryRow("SELECT data FROM tripkit_chunks"+where, e.BodyID[:], position).Scan(&chunk))
		chunk[0] ^= 1
		testkit.Must(handle.Exec("UPDATE tripkit_chunks SET data = ?3"+where, e.BodyID[:], position, chunk))
	})
}

func TestConstructorsNameABadField(t *testing.T) {
	for field, config := range map[string]sqlitestore.Config{
		"MaxBytes": {MaxBytes: -1}, "MaxBodyBytes": {MaxBodyBytes: -1}, "Lease": {Lease: -1}, "Timeout": {Timeout: -1},
	} {
		dbtest.Names(t, errorOf(sqlitestore.Open(newPath(t), config)), field)
		dbtest.Names(t, errorOf(sqlitestore.New(connect(t, ":memory:"), config)), field)
	}
	dbtest.Names(t, errorOf(sqlitestore.Open("", sqlitestore.Config{})), "path")
	dbtest.Names(t, errorOf(sqlitestore.New(nil, sqlitestore.Config{})), "handle")
}

func TestCloseLeavesNothingAndLaterCallsFail(t *testing.T) {
	testkit.NoLeaks(t)
	path := newPath(t)
	db := open(t, path, sqlitestore.Config{})
	e := storetest.Put(t, db.Cache(), storetest.Entry("a", "", ""), nil)
	dbtest.Variants(t, db.Cache(), e)
	dbtest.Check(t, db.Close())
	dbtest.Names(t, errorOf(db.Cache().Lookup(t.Context(), e.Key)), path)
	dbtest.Names(t, errorOf(db.Set("").Claim(t.Context(), dedupe.Fingerprint{}, dedupe.Owner{})), path)
	testkit.Equal(t, "files", len(testkit.Must(filepath.Glob(path+"*"))), 1)
}

func TestJobsStayApartAndStayText(t *testing.T) {
	db := open(t, newPath(t), sqlitestore.Config{})
	for _, job := range []string{"", "a", "A", "a\x00b", "%", "1", "01", "'; DROP TABLE tripkit_seen; --", "\xff"} {
		testkit.Equal(t, "marks in a new set", testkit.Must(db.Set(job).Count(t.Context())), 0)
		dbtest.Check(t, db.Set(job).Mark(t.Context(), dbtest.Fingerprints("", 2), 0))
		testkit.Equal(t, "marks", testkit.Must(db.Set(job).Count(t.Context())), 2)
	}
}

func TestExpiredMarksAreDeleted(t *testing.T) {
	path := newPath(t)
	dbtest.ExpiredMarksAreDeleted(t, open(t, path, sqlitestore.Config{}).Set(""), func() int64 {
		return number(t, connect(t, path), "SELECT count(*) FROM tripkit_seen")
	})
}
