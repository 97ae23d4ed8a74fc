package mongostore_test

import (
	"fmt"
	"math/big"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"tripkit.example/tripkit/contrib/mongostore"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/pipeline"
)

type record = pipeline.Record[any]

// write uses a new sink each time, as a restarted worker would.
func (f fixture) write(t *testing.T, job string, records ...record) error {
	sink := testkit.Must(mongostore.NewSink[any](f.db, mongostore.SinkConfig{Job: job, Timeout: time.Minute}))
	return sink.Write(t.Context(), records)
}

func (f fixture) read(t *testing.T, job string, id any) string {
	t.Helper()
	document, err := f.own.Collection(job).FindOne(t.Context(), bson.M{"_id": id}).Raw()
	dbtest.Check(t, err)
	return string(testkit.Must(bson.MarshalExtJSON(document, false, false)))
}

func (f fixture) sinkKeepsOneDocumentForEachKey(t *testing.T) {
	dbtest.Check(t, f.write(t, "pages"))
	for range 2 {
		dbtest.Check(t, f.write(t, "pages",
			record{Key: "a", Item: bson.M{"old": 1}}, record{Key: "b", Item: 2}, record{Key: "a", Item: bson.M{"new": 3}},
			record{Item: "always added"}, record{Item: bson.M{"_id": 7}}, record{Item: bson.M{"_id": bson.ObjectID{}}},
		))
	}
	testkit.Equal(t, "documents", f.count(t, "pages"), 7)
	testkit.Equal(t, "the last of a key", f.read(t, "pages", "a"), `{"_id":"a","new":3}`)
}

func (f fixture) racingSinksMakeNoDuplicates(t *testing.T) {
	records := make([]record, 600) // more than one batch
	for i := range records {
		records[i] = record{Key: fmt.Sprint(i), Item: i}
	}
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			if err := f.write(t, "raced", records...); err != nil {
				t.Error(err)
			}
		})
	}
	workers.Wait()
	testkit.Equal(t, "documents", f.count(t, "raced"), 600)
}

func (f fixture) itemsOfAnyShapeStayText(t *testing.T) {
	type page struct {
		Title  string `json:"name"`
		Price  int    `json:"cost" bson:"price"`
		Hidden string `json:"-"`
		Empty  string `json:"empty,omitempty"`
	}
	testkit.Must(bson.Marshal(page{})) // as the rest of a program might, without json tags
	type unset struct {
		ID   bson.ObjectID `bson:"_id"`
		When *time.Time
	}
	const job = "odd job/é.1"
	for fields, item := range map[string]any{
		`"name":"$$NOW","price":2`:                                  &page{Title: "$$NOW", Price: 2, Hidden: "x"},
		`"$set":{"a.b":"$name"}`:                                    map[string]any{"$set": map[string]string{"a.b": "$name"}},
		`"value":["$a"]`:                                            []string{"$a"},
		`"time":{"$date":"1970-01-01T00:00:01Z"},"name":"n"`:        Stamped{time.Unix(1, 0), "n"},
		`"value":[5,"1267650600228229401496703205376","127.0.0.1"]`: []any{big.NewInt(5), new(big.Int).Lsh(big.NewInt(1), 100), netip.MustParseAddr("127.0.0.1")},
		`"when":{"$date":"1970-01-01T00:00:01Z"}`:                   unset{When: new(time.Unix(1, 0))},
		"\"value\":\"caf\ufffd\"":                                   "caf\xe9",
		`"value":null`:                                              nil,
		`"same":"its own _id the key"`:                              bson.D{{Key: "same", Value: "its own _id the key"}, {Key: "_id", Value: "$where"}},
	} {
		dbtest.Check(t, f.write(t, job, record{Key: "$where", Item: item}))
		testkit.Equal(t, "the document", f.read(t, job, "$where"), `{"_id":"$where",`+fields+`}`)
	}
	dbtest.Check(t, f.write(t, job, record{Key: "\xff", Item: 1}))
	testkit.Equal(t, "a key that is not UTF-8", strings.Contains(f.read(t, job, []byte("\xff")), "$binary"), true)
}

func (f fixture) itemThatCannotBeKeptIsAnError(t *testing.T) {
	for _, item := range []any{func() {}, bson.M{"_id": "other"}, bson.M{"a\x00": 1}, make([]byte, 17<<20)} {
		dbtest.Names(t, f.write(t, "refused", record{Key: "a", Item: item}), "scrape.refused")
	}
	testkit.Equal(t, "documents", f.count(t, "refused"), 0)
}
