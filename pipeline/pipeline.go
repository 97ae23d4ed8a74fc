// Package pipeline takes scraped items through ordered stages into a [Sink], and
// acknowledges their request only once they are safely written.
//
// With a [dedupe.Guard] that has the Acknowledge option, a kill at any moment loses no
// item. At worst the items of one page for each worker are written twice.
package pipeline

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"tripkit.example/tripkit/dedupe"
)

// Config configures a [Pipeline].
type Config[T any] struct {
	// Stages run in order on each item. There need be none.
	Stages []Stage[T]
	// Sink keeps the items that pass, and is closed by whoever opened it. It is
	// required: [OpenJSONLines] is the usual one.
	Sink Sink[T]
	// Key gives the [Record.Key] of an item that has passed. By default items have none.
	Key func(T) string
	// OnDrop is told of each item that a stage drops, as that stage received it, and of
	// the reason. It is called from every goroutine that calls Process.
	OnDrop func(item T, reason error)
}

// A Pipeline is safe for concurrent use if its stages are.
type Pipeline[T any] struct {
	config           Config[T]
	written, dropped atomic.Int64
}

// New returns a Pipeline, or an error that names the bad field.
func New[T any](config Config[T]) (*Pipeline[T], error) {
	if config.Sink == nil {
		return nil, errors.New("pipeline: Sink is nil")
	}
	if i := slices.IndexFunc(config.Stages, func(stage Stage[T]) bool { return stage == nil }); i >= 0 {
		return nil, fmt.Errorf("pipeline: Stages[%d] is nil", i)
	}
	config.Stages = slices.Clone(config.Stages)
	return &Pipeline[T]{config: config}, nil
}

// Process takes all the items that were scraped from resp through the stages, writes those
// that pass, and then calls [dedupe.Ack]. A page with no items left is done too.
//
// After an error the request is released, to be fetched again. If a stage failed, nothing
// was written. resp may be nil, for items that come from no response.
func (p *Pipeline[T]) Process(ctx context.Context, resp *http.Response, items ...T) error {
	defer dedupe.Release(resp)
	records, err := p.runStages(ctx, items)
	if err != nil {
		return err
	}
	if len(records) > 0 {
		if err := p.config.Sink.Write(ctx, records); err != nil {
			return fmt.Errorf("pipeline: writing: %w", err)
		}
		p.written.Add(int64(len(records)))
	}
	return dedupe.Ack(resp)
}

func (p *Pipeline[T]) runStages(ctx context.Context, items []T) ([]Record[T], error) {
	records := make([]Record[T], 0, len(items))
	for _, item := range items {
		switch item, err := p.pass(ctx, item); {
		case errors.Is(err, ErrDrop):
			p.dropped.Add(1)
			if p.config.OnDrop != nil {
				p.config.OnDrop(item, err)
			}
		case err != nil:
			return nil, err
		case p.config.Key != nil:
			records = append(records, Record[T]{p.config.Key(item), item})
		default:
			records = append(records, Record[T]{Item: item})
		}
	}
	return records, nil
}

// pass returns, with an error, the item that the stage at fault received.
func (p *Pipeline[T]) pass(ctx context.Context, item T) (T, error) {
	for i, stage := range p.config.Stages {
		next, err := stage(ctx, item)
		if err != nil {
			return item, fmt.Errorf("pipeline: Stages[%d]: %w", i, err)
		}
		item = next
	}
	return item, nil
}

// Stats counts the items of a [Pipeline].
type Stats struct{ Written, Dropped int64 }

// Stats returns the counts so far.
func (p *Pipeline[T]) Stats() Stats { return Stats{p.written.Load(), p.dropped.Load()} }
