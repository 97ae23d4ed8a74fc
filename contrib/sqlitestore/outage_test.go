package sqlitestore_test

import (
	"testing"
	"time"

	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/contrib/sqlitestore"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/testkit"
)

var impatient = sqlitestore.Config{Timeout: 2 * dbtest.Timeout, Lease: time.Second}

// stalled is another connection that stops in mid-transaction.
func stalled(t *testing.T, path, statements string) dbtest.Outage {
	other := connect(t, path+"?_busy_timeout=60000")
	return dbtest.Outage{
		Name:  "stalled",
		Begin: func() { testkit.Must(other.Exec(statements)) },
		End:   func() { testkit.Must(other.Exec("ROLLBACK")) },
	}
}

func TestTheLayersRideOutAStalledConnection(t *testing.T) {
	t.Parallel()
	callersHandle := func(options string) func(*testing.T, string) *sqlitestore.DB {
		return func(t *testing.T, path string) *sqlitestore.DB {
			db := testkit.Must(sqlitestore.New(connect(t, path+"?_busy_timeout=3600000&"+options), impatient))
			t.Cleanup(func() { dbtest.Check(t, db.Close()) })
			return db
		}
	}
	for name, c := range map[string]struct {
		open  func(t *testing.T, path string) *sqlitestore.DB
		stall string
	}{
		"a writer on our file":             {func(t *testing.T, path string) *sqlitestore.DB { return open(t, path, impatient) }, "BEGIN IMMEDIATE"},
		"a writer on a patient handle":     {callersHandle("_journal_mode=WAL&_txlock=immediate"), "BEGIN IMMEDIATE"},
		"a reader on a handle without WAL": {callersHandle(""), "BEGIN; SELECT * FROM tripkit_meta"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := newPath(t)
			db := c.open(t, path)
			dbtest.CacheRidesOut(t, db.Cache(), "sqlitestore", stalled(t, path, c.stall))
			dbtest.CrawlRidesOut(t, db.Set(""), nil, "sqlitestore", stalled(t, path, c.stall))
		})
	}
}

func TestOpeningAndHitsGoOnBesideAStalledWriter(t *testing.T) {
	t.Parallel()
	path := newPath(t)
	put(t, open(t, path, impatient), "a", 10)
	writer := stalled(t, path, "BEGIN IMMEDIATE")
	writer.Begin()
	defer writer.End()
	db := open(t, path, impatient)
	dbtest.Names(t, db.Cache().Invalidate(t.Context(), storetest.Entry("b", "", "").Key.Resource), path)
	testkit.Equal(t, "a is stored", isStored(t, db, "a"), true)
}

func TestAFullDiskFailsOnlyTheWrite(t *testing.T) {
	db := testkit.Must(sqlitestore.New(connect(t, newPath(t)+"?_pragma=max_page_count(30)"), sqlitestore.Config{}))
	defer db.Close()
	put(t, db, "a", 10)
	w := testkit.Must(db.Cache().Create(t.Context(), storetest.Entry("a", "", "")))
	testkit.Must(w.Write(make([]byte, 200_000)))
	dbtest.Names(t, w.Commit(), "full")
	testkit.Equal(t, "a is stored", isStored(t, db, "a"), true)
	put(t, db, "b", 10)
	testkit.Equal(t, "b is stored", isStored(t, db, "b"), true)
}
