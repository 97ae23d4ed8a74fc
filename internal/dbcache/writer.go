package dbcache

import (
	"context"

	"tripkit.example/tripkit/cache"
)

// Create implements [cache.Store].
func (s *Store) Create(ctx context.Context, e *cache.Entry) (cache.Writer, error) {
	if e.Size > s.maxBody {
		return nil, cache.ErrTooLarge
	}
	if err := s.reads.Allow(ctx); err != nil {
		return nil, err
	}
	if err := s.writes.Allow(ctx); err != nil {
		return nil, err
	}
	buffer := make([]byte, 0, min(max(e.Size, 0), ChunkSize)+checksumSize)
	return &writer{ctx: ctx, store: s, entry: e, buffer: buffer}, nil
}

// A writer holds one chunk at a time. It sends a full one only when more follows,
// so that a small body and its entry travel together.
type writer struct {
	ctx      context.Context
	store    *Store
	entry    *cache.Entry
	buffer   []byte
	position int // of the chunk in buffer
	size     int64
	err      error // final, as a call that failed may still be reading buffer
}

func (w *writer) Write(p []byte) (n int, err error) {
	if w.size += int64(len(p)); w.err == nil && w.size > w.store.maxBody {
		w.err = cache.ErrTooLarge
	}
	for w.err == nil && n < len(p) {
		if len(w.buffer) == ChunkSize {
			w.err = w.sendChunk()
			continue
		}
		fits := min(len(p)-n, ChunkSize-len(w.buffer))
		w.buffer = append(w.buffer, p[n:n+fits]...)
		n += fits
	}
	return n, w.err
}

func (w *writer) sendChunk() error {
	ref, position := refOf(w.entry), w.position
	chunk := seal(ref.BodyID, position, w.buffer)
	w.buffer, w.position = chunk[:0], position+1
	return w.store.write(w.ctx, func(ctx context.Context) error { return w.store.backend.Append(ctx, ref, position, chunk) })
}

func (w *writer) Commit() error {
	if w.err != nil {
		w.Abort()
		return w.err
	}
	const usualMetaSize = 1 << 10
	ref, meta := refOf(w.entry), w.entry.WithBody(w.size, nil).Encode(make([]byte, 0, usualMetaSize))
	chunk := seal(ref.BodyID, w.position, w.buffer)
	// Nothing is discarded after an error, since the commit may have gone through.
	return w.store.write(w.ctx, func(ctx context.Context) error {
		return w.store.backend.Commit(ctx, ref, meta, w.position, chunk)
	})
}

func (w *writer) Abort() {
	if w.position == 0 {
		return
	}
	// Should this fail, the chunks go after Linger.
	_ = w.store.write(context.WithoutCancel(w.ctx), func(ctx context.Context) error {
		return w.store.backend.Discard(ctx, refOf(w.entry))
	})
}
