package dbcache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"tripkit.example/tripkit/cache"
)

const (
	chunksPerTrip = 4
	holdInterval  = Linger / 10
)

// OpenBody implements [cache.Store]. A body of up to [cache.VerifiedSize] is read
// and checked at once. Of a larger one, a megabyte is in memory at a time.
func (s *Store) OpenBody(ctx context.Context, e *cache.Entry, offset int64) (io.ReadCloser, error) {
	offset = min(max(offset, 0), e.Size)
	if e.Body != nil {
		return io.NopCloser(bytes.NewReader(e.Body[offset:])), nil
	}
	last := int(max(e.Size-1, 0) / ChunkSize)
	first := min(int(offset/ChunkSize), last)
	r := &reader{ctx: ctx, store: s, entry: e, next: first, end: last + 1}
	err := r.fetch()
	for err == nil && r.next < r.end && e.Size <= cache.VerifiedSize {
		err = r.fetch()
	}
	if err != nil {
		return nil, err
	}
	r.ready[0] = r.ready[0][offset-int64(first)*ChunkSize:]
	return io.NopCloser(r), nil
}

type reader struct {
	ctx       context.Context
	store     *Store
	entry     *cache.Entry
	next, end int      // positions of the chunks yet to fetch
	ready     [][]byte // checked and unread
	heldAt    time.Time
	err       error
}

func (r *reader) Read(p []byte) (int, error) {
	if r.err == nil && len(r.ready) == 0 {
		r.err = r.fetch()
	}
	if r.err != nil {
		return 0, r.err
	}
	n := copy(p, r.ready[0])
	if r.ready[0] = r.ready[0][n:]; len(r.ready[0]) == 0 {
		r.ready[0], r.ready = nil, r.ready[1:]
	}
	return n, nil
}

// fetch adds the next few chunks to r.ready.
func (r *reader) fetch() error {
	if r.next == r.end {
		return io.EOF
	}
	s, ref, first, count := r.store, refOf(r.entry), r.next, min(chunksPerTrip, r.end-r.next)
	if r.entry.Size > cache.VerifiedSize && time.Since(r.heldAt) > holdInterval {
		r.heldAt = time.Now()
		// It only matters if the entry is removed meanwhile, so reading goes on without it.
		_ = s.write(r.ctx, func(ctx context.Context) error { return s.backend.Hold(ctx, ref) })
	}
	chunks, err := s.guarded(r.ctx, s.reads, func(ctx context.Context) ([][]byte, error) {
		return s.backend.Chunks(ctx, ref, first, count)
	})
	if err == nil {
		err = s.endpoint.Wrap(r.accept(chunks))
	}
	if errors.Is(err, cache.ErrGone) || errors.Is(err, cache.ErrCorrupt) {
		s.drop(r.ctx, ref)
	}
	return hideEOF(err)
}

func (r *reader) accept(chunks [][]byte) error {
	for _, chunk := range chunks {
		data, err := unseal(r.entry.BodyID, r.next, chunk, min(r.entry.Size-int64(r.next)*ChunkSize, ChunkSize))
		if err != nil {
			return err
		}
		r.ready = append(r.ready, data)
		r.next++
	}
	return nil
}

// hideEOF keeps a connection that the database closed from passing for the end of the body.
func hideEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", err.Error(), io.ErrUnexpectedEOF)
	}
	return err
}
