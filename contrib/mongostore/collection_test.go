package mongostore_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"tripkit.example/tripkit/contrib/mongostore"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/servertest"
	"tripkit.example/tripkit/internal/testkit"
)

// careless are options under which the driver would await no write, and wait an hour for a server.
const careless = "/?w=0&readPreference=secondaryPreferred&serverSelectionTimeoutMS=3600000&timeoutMS=3600000"

func connect(t testing.TB, uri string) *mongo.Database {
	client := testkit.Must(mongo.Connect(options.Client().ApplyURI(uri)))
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = client.Disconnect(ctx) // the server may be gone
	})
	return client.Database("scrape")
}

func errorOf[T any](_ T, err error) error { return err }

// A fixture has the one server that these tests share, since mongod is slow to start.
type fixture struct {
	db  *mongo.Database // for the code under test
	own *mongo.Database // for the test's own reads and writes
}

func TestOnOneServer(t *testing.T) {
	t.Parallel()
	server := servertest.Mongo(t, "--setParameter", "ttlMonitorSleepSecs=1")
	f := fixture{db: connect(t, server.URL()+careless), own: connect(t, server.URL())}
	t.Run("the set keeps the contract", f.setKeepsTheContract)
	t.Run("first claims may come at once", f.firstClaimsMayComeAtOnce)
	t.Run("the server sweeps what has expired", f.serverSweepsWhatHasExpired)
	t.Run("no failure means seen", f.noFailureMeansSeen)
	t.Run("the sink keeps one document for each key", f.sinkKeepsOneDocumentForEachKey)
	t.Run("racing sinks make no duplicates", f.racingSinksMakeNoDuplicates)
	t.Run("items of any shape stay text", f.itemsOfAnyShapeStayText)
	t.Run("an item that cannot be kept is an error", f.itemThatCannotBeKeptIsAnError)
	t.Run("structs keep every field", f.structsKeepEveryField)
	t.Run("fields that the driver would drop are refused", f.droppedFieldsAreRefused)
	t.Run("names are mended like values", f.namesAreMendedLikeValues)
	t.Run("mending merges nothing", f.mendingMergesNothing)
	t.Run("a newer format is refused", f.newerFormatIsRefused)
	t.Run("a refused login shows no password", func(t *testing.T) {
		stranger := fixture{db: connect(t, "mongodb://ann:"+dbtest.Password+"@"+server.Addr())}
		dbtest.Names(t, errorOf(stranger.set("job").Count(t.Context())), "scrape.tripkit_seen_job")
	})
	t.Run("constructors name a bad field", f.constructorsNameABadField)
}

func TestADirectConnectionToAnotherMemberThanThePrimaryIsRefused(t *testing.T) {
	t.Parallel()
	server := servertest.Mongo(t, "--replSet", "never-initiated")
	set := testkit.Must(mongostore.NewSet(connect(t, server.URL()+"/?directConnection=true"), mongostore.SetConfig{}))
	dbtest.Names(t, errorOf(set.Claim(t.Context(), dedupe.Fingerprint{}, dedupe.Owner{})), "directConnection")
}

func (f fixture) count(t *testing.T, collection string) int64 {
	return testkit.Must(f.own.Collection(collection).CountDocuments(t.Context(), bson.M{}))
}

func (f fixture) newerFormatIsRefused(t *testing.T) {
	ctx := t.Context()
	for _, name := range []string{"newer", "tripkit_seen_newer"} {
		testkit.Must(f.own.Collection("tripkit_formats").InsertOne(ctx, bson.M{"_id": name, "format": 2}))
	}
	set := f.set("newer")
	for name, err := range map[string]error{
		"Claim": errorOf(set.Claim(ctx, dedupe.Fingerprint{}, dedupe.Owner{})),
		"Mark":  set.Mark(ctx, dbtest.Fingerprints("", 1), 0),
		"Count": errorOf(set.Count(ctx)),
		"Write": f.write(t, "newer", record{Key: "a", Item: 1}),
	} {
		if !errors.Is(err, mongostore.ErrNewerFormat) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	testkit.Equal(t, "documents", f.count(t, "newer")+f.count(t, "tripkit_seen_newer"), 0)
}

func (f fixture) constructorsNameABadField(t *testing.T) {
	dbtest.Names(t, errorOf(mongostore.NewSet(nil, mongostore.SetConfig{})), "database")
	dbtest.Names(t, errorOf(mongostore.NewSet(f.db, mongostore.SetConfig{Lease: -1})), "Lease")
	dbtest.Names(t, errorOf(mongostore.NewSink[int](f.db, mongostore.SinkConfig{Timeout: -1})), "Timeout")
	for _, job := range []string{"$cmd", "a\x00", "\xff", "system.views", ".a", "tripkit_formats", strings.Repeat("a", 240)} {
		dbtest.Names(t, errorOf(mongostore.NewSink[int](f.db, mongostore.SinkConfig{Job: job})), "Job")
	}
}
