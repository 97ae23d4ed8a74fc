// Package mongostore keeps a seen set and scraped items in MongoDB 5.0 or later,
// for a fleet of workers.
//
// Each constructor takes a database of the caller's client, which the caller
// disconnects, and sends nothing. Every call ends within its Timeout, reads from
// the primary and awaits its writes, whatever the options of that client.
package mongostore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"

	"tripkit.example/tripkit/internal/outage"
)

const (
	// format is the version of our documents.
	format = 1
	// ownPrefix begins the names of the collections that hold no items.
	ownPrefix = "tripkit_"
	// formatsName is the collection that has a document {_id: name, format: n} for each of the others.
	formatsName = ownPrefix + "formats"

	defaultJob     = "default"
	defaultTimeout = 5 * time.Second
)

// ErrNewerFormat means that a newer version of tripkit wrote the collection, which is left as it is.
var ErrNewerFormat = errors.New("written by a newer version of tripkit; upgrade, or use another Job")

// A collection is what the set and the sink have in common.
type collection struct {
	// Writes to durable are in the journal of a majority. Those to quick have reached the primary.
	durable, quick *mongo.Collection
	formats        *mongo.Collection
	endpoint       *outage.Endpoint
	// Each use makes its own model, since the driver writes to the options of one.
	indexes []func() mongo.IndexModel

	readable, writable atomic.Bool // set once the format was checked, and recorded
}

func newCollection(db *mongo.Database, name string, timeout time.Duration, indexes ...func() mongo.IndexModel) (*collection, error) {
	const maxNamespace = 235 // of a sharded collection
	switch {
	case db == nil:
		return nil, errors.New("mongostore: the database is nil")
	case timeout < 0:
		return nil, errors.New("mongostore: Timeout is negative")
	case strings.ContainsAny(name, "$\x00") || !utf8.ValidString(name):
		return nil, errors.New("mongostore: Job names a collection, so it must be UTF-8 with no $ or NUL")
	case len(db.Name()+"."+name) > maxNamespace:
		return nil, errors.New("mongostore: Job is too long for the name of a collection")
	}
	open := func(name string, concern *writeconcern.WriteConcern) *mongo.Collection {
		return db.Collection(name, options.Collection().
			SetWriteConcern(concern).SetReadConcern(readconcern.Local()).SetReadPreference(readpref.Primary()).
			SetBSONOptions(&options.BSONOptions{}))
	}
	durable := &writeconcern.WriteConcern{W: "majority", Journal: new(true)}
	return &collection{
		durable:  open(name, durable),
		quick:    open(name, writeconcern.W1()),
		formats:  open(formatsName, durable),
		indexes:  indexes,
		endpoint: &outage.Endpoint{Name: fmt.Sprintf("mongostore: %s.%s", db.Name(), name), Timeout: timeout},
	}, nil
}

// call runs operation within the timeout, once ready has passed.
func (c *collection) call[T any](ctx context.Context, ready func(context.Context) error, operation func(context.Context) (T, error)) (T, error) {
	return c.endpoint.Call(ctx, func(ctx context.Context) (value T, err error) {
		if err := ready(ctx); err != nil {
			return value, err
		}
		return operation(ctx)
	})
}

// forReading refuses a server that is not the primary, and a newer format. It needs no right to write.
func (c *collection) forReading(ctx context.Context) error {
	if c.readable.Load() {
		return nil
	}
	if err := c.checkPrimary(ctx); err != nil {
		return err
	}
	var stored struct {
		Format int `bson:"format"`
	}
	err := c.formats.FindOne(ctx, bson.M{"_id": c.durable.Name()}).Decode(&stored)
	if err != nil && !errors.Is(err, mongo.ErrNoDocuments) {
		return err
	}
	if stored.Format > format {
		return fmt.Errorf("format %d: %w", stored.Format, ErrNewerFormat)
	}
	c.readable.Store(true)
	return nil
}

// checkPrimary is for a direct connection, on which the driver ignores the read
// preference, and repeats a refused write until it can report only a timeout.
func (c *collection) checkPrimary(ctx context.Context) error {
	var hello struct {
		IsPrimary bool `bson:"isWritablePrimary"`
	}
	err := c.formats.Database().RunCommand(ctx, bson.M{"hello": 1}).Decode(&hello)
	if err == nil && !hello.IsPrimary {
		return errors.New("the server is not the primary: connect to its replica set, without directConnection")
	}
	return err
}

// forWriting also records the format and makes the indexes, which any number of
// workers may do at once.
func (c *collection) forWriting(ctx context.Context) error {
	if c.writable.Load() {
		return nil
	}
	if err := c.forReading(ctx); err != nil {
		return err
	}
	_, err := c.formats.InsertOne(ctx, bson.M{"_id": c.durable.Name(), "format": format})
	if err != nil && !mongo.IsDuplicateKeyError(err) {
		return err
	}
	for _, index := range c.indexes {
		if _, err := c.durable.Indexes().CreateOne(ctx, index()); err != nil {
			return err
		}
	}
	c.writable.Store(true)
	return nil
}

// writeAll applies models, in order and durably. Each must be safe to repeat.
func (c *collection) writeAll(ctx context.Context, models []mongo.WriteModel) error {
	// Each batch has the whole timeout, so that no write is too large for it.
	const batchSize = 500
	for batch := range slices.Chunk(models, batchSize) {
		_, err := c.call(ctx, c.forWriting, func(ctx context.Context) (*mongo.BulkWriteResult, error) {
			return afterRace(func() (*mongo.BulkWriteResult, error) { return c.durable.BulkWrite(ctx, batch) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// afterRace repeats an upsert that met a duplicate key. That says only that another
// worker inserted the document first: the next attempt reads what they wrote.
func afterRace[T any](upsert func() (T, error)) (value T, err error) {
	const attempts = 3 // a key that keeps colliding is of an index that is not ours
	for range attempts {
		if value, err = upsert(); !mongo.IsDuplicateKeyError(err) {
			break
		}
	}
	return value, err
}
