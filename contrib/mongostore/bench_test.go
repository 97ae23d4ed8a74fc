package mongostore_test

import (
	"fmt"
	"strings"
	"testing"

	"tripkit.example/tripkit/contrib/mongostore"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/servertest"
	"tripkit.example/tripkit/internal/testkit"
)

func BenchmarkSet(b *testing.B) {
	dbtest.Sizes(b, func(b *testing.B, entries int) {
		db := connect(b, servertest.Mongo(b).URL())
		dbtest.BenchmarkSet(b, testkit.Must(mongostore.NewSet(db, mongostore.SetConfig{})), entries)
	})
}

func BenchmarkSink(b *testing.B) {
	dbtest.Sizes(b, func(b *testing.B, entries int) {
		sink := testkit.Must(mongostore.NewSink[any](connect(b, servertest.Mongo(b).URL()), mongostore.SinkConfig{}))
		item, records := map[string]string{"text": strings.Repeat("a", 1<<10)}, make([]record, entries)
		for i := range records {
			records[i] = record{Key: fmt.Sprint(-i), Item: item}
		}
		dbtest.Check(b, sink.Write(b.Context(), records))
		dbtest.Concurrently(b, "write", func(b *testing.B, n int) error {
			return sink.Write(b.Context(), []record{{Key: fmt.Sprint(n), Item: item}})
		})
	})
}
