package mongostore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"tripkit.example/tripkit/dedupe"
)

// SetConfig configures a [Set]. A zero field means the default.
type SetConfig struct {
	// Job names the set, whose collection is "tripkit_seen_" and Job. The default is "default".
	Job string
	// Lease is how long the claims of a dead worker keep others away. The guard
	// renews those of a live one. The default is 30 seconds.
	Lease time.Duration
	// Timeout bounds each round trip. The default is 5 seconds.
	Timeout time.Duration
}

// A Set is a [dedupe.Set] in MongoDB, whose clock times its leases and marks.
// It needs no closing.
//
// Each document has a fingerprint for its _id, so that index keeps them unique. It
// has an owner or is marked, and expires unless it is a mark for good.
type Set struct {
	seen  *collection
	lease time.Duration
}

var _ dedupe.Set = (*Set)(nil)

// NewSet returns the seen set of config.Job.
func NewSet(db *mongo.Database, config SetConfig) (*Set, error) {
	if config.Lease < 0 {
		return nil, errors.New("mongostore: Lease is negative")
	}
	seen, err := newCollection(db, ownPrefix+"seen_"+cmp.Or(config.Job, defaultJob), cmp.Or(config.Timeout, defaultTimeout), sweeper)
	if err != nil {
		return nil, err
	}
	return &Set{seen: seen, lease: cmp.Or(config.Lease, 30*time.Second)}, nil
}

// sweeper is the index by which the server deletes what has expired. It does so
// about once a minute, so every query checks the time itself.
func sweeper() mongo.IndexModel {
	return mongo.IndexModel{Keys: bson.M{"expires": 1}, Options: options.Index().SetExpireAfterSeconds(0).SetSparse(true)}
}

// after is an expression for the time d from now, rounded up.
func after(d time.Duration) bson.M { return bson.M{"$add": bson.A{"$$NOW", d.Milliseconds() + 1}} }

func isMissing(field string) bson.M { return bson.M{"$eq": bson.A{bson.M{"$type": field}, "missing"}} }

// unexpired is an expression that holds for a claim or a mark that still counts.
func unexpired() bson.M {
	return bson.M{"$or": bson.A{isMissing("$expires"), bson.M{"$gt": bson.A{"$expires", "$$NOW"}}}}
}

// marks is a filter for the marks whose _id matches id.
func marks(id any) bson.M { return bson.M{"_id": id, "marked": true, "$expr": unexpired()} }

// Lease implements [dedupe.Set].
func (s *Set) Lease() time.Duration { return s.lease }

// Claim implements [dedupe.Set], in one round trip.
func (s *Set) Claim(ctx context.Context, fp dedupe.Fingerprint, owner dedupe.Owner) (dedupe.Verdict, error) {
	// An upsert's filter cannot read the clock, so the update decides, and the verdict
	// is read from the document that it leaves.
	taken := bson.M{"$and": bson.A{unexpired(), bson.M{"$or": bson.A{
		"$marked", bson.M{"$ne": bson.A{bson.M{"$ifNull": bson.A{"$owner", owner[:]}}, owner[:]}},
	}}}}
	claim := bson.M{"_id": "$_id", "owner": owner[:], "expires": after(s.lease)}
	update := bson.A{bson.M{"$replaceWith": bson.M{"$cond": bson.A{taken, "$$ROOT", claim}}}}
	upsert := options.FindOneAndUpdate().SetUpsert(true).SetReturnDocument(options.After)

	return s.seen.call(ctx, s.seen.forWriting, func(ctx context.Context) (dedupe.Verdict, error) {
		return afterRace(func() (dedupe.Verdict, error) {
			var stored struct {
				Marked bool   `bson:"marked"`
				Owner  []byte `bson:"owner"`
			}
			switch err := s.seen.quick.FindOneAndUpdate(ctx, bson.M{"_id": fp[:]}, update, upsert).Decode(&stored); {
			case err != nil:
				return 0, err
			case stored.Marked:
				return dedupe.Done, nil
			case bytes.Equal(stored.Owner, owner[:]):
				return dedupe.Granted, nil
			}
			return dedupe.Busy, nil
		})
	})
}

// Release implements [dedupe.Set].
func (s *Set) Release(ctx context.Context, fp dedupe.Fingerprint, owner dedupe.Owner) error {
	_, err := s.delete(ctx, s.seen.quick, bson.M{"_id": fp[:], "owner": owner[:]})
	return err
}

// Forget implements [dedupe.Set].
func (s *Set) Forget(ctx context.Context, fp dedupe.Fingerprint) (bool, error) {
	return s.delete(ctx, s.seen.durable, marks(fp[:]))
}

func (s *Set) delete(ctx context.Context, from *mongo.Collection, filter bson.M) (bool, error) {
	result, err := s.seen.call(ctx, s.seen.forReading, func(ctx context.Context) (*mongo.DeleteResult, error) {
		return from.DeleteOne(ctx, filter)
	})
	return err == nil && result.DeletedCount > 0, err
}

// Mark implements [dedupe.Set]. The marks also survive a crash of the server.
func (s *Set) Mark(ctx context.Context, fps []dedupe.Fingerprint, ttl time.Duration) error {
	mark := bson.M{"_id": "$_id", "marked": true}
	if ttl != 0 {
		mark["expires"] = after(ttl)
	}
	update := bson.A{bson.M{"$replaceWith": mark}}
	models := make([]mongo.WriteModel, len(fps))
	for i, fp := range fps {
		models[i] = mongo.NewUpdateOneModel().SetFilter(bson.M{"_id": fp[:]}).SetUpdate(update).SetUpsert(true)
	}
	return s.seen.writeAll(ctx, models)
}

// Has implements [dedupe.Set].
func (s *Set) Has(ctx context.Context, fp dedupe.Fingerprint) (bool, error) {
	return s.seen.call(ctx, s.seen.forReading, func(ctx context.Context) (bool, error) {
		err := s.seen.quick.FindOne(ctx, marks(fp[:])).Err()
		if errors.Is(err, mongo.ErrNoDocuments) {
			return false, nil
		}
		return err == nil, err
	})
}

// Count implements [dedupe.Set]. It takes the fingerprints by their first byte,
// so that even a very large set is counted within the timeout of each round trip.
func (s *Set) Count(ctx context.Context) (total int64, err error) {
	const perRange = 100_000
	size, err := s.seen.call(ctx, s.seen.forReading, func(ctx context.Context) (int64, error) {
		return s.seen.quick.EstimatedDocumentCount(ctx)
	})
	if err != nil {
		return 0, err
	}
	width := max(256/int(size/perRange+1), 1)
	for first := 0; first < 256; first += width {
		low, high := dedupe.Fingerprint{byte(first)}, bytes.Repeat([]byte{0xff}, len(dedupe.Fingerprint{}))
		high[0] = byte(min(first+width-1, 0xff))
		count, err := s.seen.call(ctx, s.seen.forReading, func(ctx context.Context) (int64, error) {
			return s.seen.quick.CountDocuments(ctx, marks(bson.M{"$gte": low[:], "$lte": high}))
		})
		if err != nil {
			return 0, err
		}
		total += count
	}
	return total, nil
}
