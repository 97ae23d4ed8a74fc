package sqlitestore_test

import (
	"testing"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/contrib/sqlitestore"
	"tripkit.example/tripkit/internal/dbtest"
)

func BenchmarkCache(b *testing.B) {
	dbtest.Sizes(b, func(b *testing.B, entries int) {
		path := newPath(b)
		db := open(b, path, sqlitestore.Config{})
		dbtest.BenchmarkCache(b, db.Cache(), entries, func() cache.Store {
			dbtest.Check(b, db.Close())
			size := number(b, connect(b, path), "SELECT cache_bytes FROM tripkit_meta")
			return open(b, path, sqlitestore.Config{MaxBytes: size}).Cache()
		})
		b.Run("open", func(b *testing.B) {
			for b.Loop() {
				dbtest.Check(b, open(b, path, sqlitestore.Config{}).Close())
			}
		})
	})
}

func BenchmarkSet(b *testing.B) {
	dbtest.Sizes(b, func(b *testing.B, entries int) {
		dbtest.BenchmarkSet(b, open(b, newPath(b), sqlitestore.Config{}).Set(""), entries)
	})
}
