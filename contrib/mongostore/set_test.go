package mongostore_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"tripkit.example/tripkit/contrib/mongostore"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/dedupe/settest"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/testkit"
)

func (f fixture) set(job string) *mongostore.Set {
	return testkit.Must(mongostore.NewSet(f.db, mongostore.SetConfig{Job: job, Lease: time.Second, Timeout: time.Minute}))
}

func (f fixture) setKeepsTheContract(t *testing.T) {
	settest.TestSet(t, func(t *testing.T) dedupe.Set { return f.set(t.Name()) })
}

// Whether first calls overlap is up to the scheduler, so the race detector gets many chances.
func (f fixture) firstClaimsMayComeAtOnce(t *testing.T) {
	for round := range 20 {
		set := f.set("crowded")
		var workers sync.WaitGroup
		for worker := range 16 {
			workers.Go(func() {
				verdict, err := set.Claim(t.Context(), settest.Fingerprint(round*16+worker), dedupe.Owner{})
				testkit.Equal(t, "the error", err, nil)
				testkit.Equal(t, "the verdict", verdict, dedupe.Granted)
			})
		}
		workers.Wait()
	}
}

func (f fixture) serverSweepsWhatHasExpired(t *testing.T) {
	dbtest.Check(t, f.set("swept").Mark(t.Context(), dbtest.Fingerprints("lasting", 3), 0))
	dbtest.Check(t, f.set("swept").Mark(t.Context(), dbtest.Fingerprints("brief", 5), time.Millisecond))
	dbtest.Eventually(t, func() error {
		if left := f.count(t, "tripkit_seen_swept"); left != 3 {
			return fmt.Errorf("%d documents are left", left)
		}
		return nil
	})
}

func (f fixture) noFailureMeansSeen(t *testing.T) {
	// With this index every second claim by one owner is a duplicate key.
	unique := mongo.IndexModel{Keys: bson.M{"owner": 1}, Options: options.Index().SetUnique(true)}
	testkit.Must(f.own.Collection("tripkit_seen_indexed").Indexes().CreateOne(t.Context(), unique))
	testkit.Must(f.set("indexed").Claim(t.Context(), settest.Fingerprint(1), dedupe.Owner{}))
	refuseAll := options.CreateCollection().SetValidator(bson.M{"never": bson.M{"$exists": true}})
	dbtest.Check(t, f.own.CreateCollection(t.Context(), "tripkit_seen_validated", refuseAll))

	for _, job := range []string{"indexed", "validated"} {
		verdict, err := f.set(job).Claim(t.Context(), settest.Fingerprint(2), dedupe.Owner{})
		testkit.Equal(t, "the verdict", verdict, 0)
		dbtest.Names(t, err, "scrape.tripkit_seen_"+job)
	}
}
