package dbcache

import (
	"context"
	"errors"
	"iter"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/outage"
)

// A Store is a [cache.Store] on a [Backend].
type Store struct {
	backend  Backend
	endpoint *outage.Endpoint
	maxBody  int64
	// A database that is locked or has lost its primary still serves hits.
	reads, writes *outage.Breaker
}

// New returns a Store for bodies of up to maxBody bytes.
func New(backend Backend, endpoint *outage.Endpoint, maxBody int64) *Store {
	return &Store{
		backend:  backend,
		endpoint: endpoint,
		maxBody:  maxBody,
		reads:    outage.NewBreaker(endpoint, backend.ProbeRead),
		writes:   outage.NewBreaker(endpoint, backend.ProbeWrite),
	}
}

func (s *Store) guarded[T any](ctx context.Context, breaker *outage.Breaker, call func(context.Context) (T, error)) (value T, err error) {
	if err = breaker.Allow(ctx); err != nil {
		return value, err
	}
	if value, err = s.endpoint.Call(ctx, call); err != nil && !errors.Is(err, cache.ErrGone) {
		breaker.Failed(err)
	}
	return value, err
}

func (s *Store) write(ctx context.Context, call func(context.Context) error) error {
	if err := s.reads.Allow(ctx); err != nil {
		return err
	}
	_, err := s.guarded(ctx, s.writes, func(ctx context.Context) (struct{}, error) { return struct{}{}, call(ctx) })
	return err
}

// Lookup implements [cache.Store].
func (s *Store) Lookup(ctx context.Context, key cache.Key) ([]*cache.Entry, error) {
	records, err := s.guarded(ctx, s.reads, func(ctx context.Context) ([]Record, error) { return s.backend.Lookup(ctx, key) })
	if err != nil {
		return nil, err
	}
	var variants []*cache.Entry
	for _, record := range records {
		if e, failure := s.decode(ctx, record); failure != nil {
			err = failure
		} else {
			variants = append(variants, e)
		}
	}
	return variants, err
}

// decode drops a damaged record. One in a newer format stays, for those who can read it.
func (s *Store) decode(ctx context.Context, record Record) (*cache.Entry, error) {
	e, err := cache.DecodeEntry(record.Meta)
	switch {
	case err != nil:
	case refOf(e) != record.Ref || e.Size < 0:
		err = cache.ErrCorrupt
	case record.Inline != nil:
		e.Body, err = unseal(e.BodyID, 0, record.Inline, e.Size)
	}
	if errors.Is(err, cache.ErrCorrupt) {
		s.drop(ctx, record.Ref)
	}
	return e, s.endpoint.Wrap(err)
}

// drop removes an entry that cannot be served. If it fails, the next reader tries again.
func (s *Store) drop(ctx context.Context, ref Ref) { _ = s.delete(ctx, ref) }

func (s *Store) delete(ctx context.Context, ref Ref) error {
	return s.write(ctx, func(ctx context.Context) error { return s.backend.Delete(ctx, ref) })
}

// Delete implements [cache.Store].
func (s *Store) Delete(ctx context.Context, e *cache.Entry) error { return s.delete(ctx, refOf(e)) }

// Update implements [cache.Store].
func (s *Store) Update(ctx context.Context, e *cache.Entry) error {
	return s.write(ctx, func(ctx context.Context) error { return s.backend.Update(ctx, refOf(e), e.Encode(nil)) })
}

// Invalidate implements [cache.Store].
func (s *Store) Invalidate(ctx context.Context, resource cache.Resource) error {
	return s.write(ctx, func(ctx context.Context) error { return s.backend.Invalidate(ctx, resource) })
}

// List implements [cache.Store]. It drops damaged entries and goes on.
func (s *Store) List(ctx context.Context) iter.Seq2[*cache.Entry, error] {
	return func(yield func(*cache.Entry, error) bool) {
		next := s.backend.List()
		for more := true; more; {
			page, err := s.guarded(ctx, s.reads, func(ctx context.Context) (page []Record, err error) {
				page, more, err = next(ctx)
				return page, err
			})
			if err != nil {
				yield(nil, err)
				return
			}
			for _, record := range page {
				switch e, err := s.decode(ctx, record); {
				case errors.Is(err, cache.ErrCorrupt):
				case err != nil:
					yield(nil, err)
					return
				case !yield(e, nil):
					return
				}
			}
		}
	}
}
