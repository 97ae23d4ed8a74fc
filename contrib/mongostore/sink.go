package mongostore

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"

	"tripkit.example/tripkit/pipeline"
)

// SinkConfig configures a [Sink]. A zero field means the default.
type SinkConfig struct {
	// Job is the name of the collection. The default is "default".
	Job string
	// Timeout bounds each round trip, which carries up to 500 items. The default is 5 seconds.
	Timeout time.Duration
	// Registry has the encoders for the items. The default is the driver's, except that a
	// struct with MarshalJSON, MarshalText or an unexported embedded type is kept as JSON has it,
	// unless it has bson tags. One of which a part would still be dropped is refused.
	Registry *bson.Registry
}

// A Sink is a [pipeline.Sink] that keeps one document for each key, so that a
// restart makes no duplicates. It needs no closing.
//
// The key is the document's _id, and its other fields are those of the item, named
// by their bson tags or else their json tags. An item that is not a struct or a map
// goes under "value". An item may have an _id of its own only if its key is empty.
// A zero ObjectID, "" or null is none.
//
// In names and strings, what is not UTF-8 becomes U+FFFD. Such a key is kept as binary.
type Sink[T any] struct {
	items    *collection
	registry *bson.Registry
}

var _ pipeline.Sink[any] = (*Sink[any])(nil)

// NewSink returns a Sink for the collection config.Job.
func NewSink[T any](db *mongo.Database, config SinkConfig) (*Sink[T], error) {
	job := cmp.Or(config.Job, defaultJob)
	if strings.HasPrefix(job, ownPrefix) || strings.HasPrefix(job, "system.") || strings.Contains(job, ".system.") || job[0] == '.' {
		return nil, fmt.Errorf("mongostore: Job %q is a reserved collection name", job)
	}
	items, err := newCollection(db, job, cmp.Or(config.Timeout, defaultTimeout))
	if err != nil {
		return nil, err
	}
	return &Sink[T]{items: items, registry: cmp.Or(config.Registry, newRegistry())}, nil
}

// Write implements [pipeline.Sink]. The items also survive a crash of the server.
func (s *Sink[T]) Write(ctx context.Context, records []pipeline.Record[T]) error {
	models := make([]mongo.WriteModel, len(records))
	for i, record := range records {
		id, fields, err := document(s.registry, record.Key, record.Item)
		if err != nil {
			return s.items.endpoint.Wrap(fmt.Errorf("encoding an item: %w", err))
		}
		// As literals, names and values that begin with $ stay text.
		models[i] = mongo.NewUpdateOneModel().SetUpsert(true).
			SetFilter(bson.M{"_id": bson.M{"$eq": id}}).
			SetUpdate(bson.A{bson.M{"$replaceWith": bson.M{"$literal": fields}}})
	}
	return s.items.writeAll(ctx, models)
}
