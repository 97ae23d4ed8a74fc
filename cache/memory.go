package cache

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"tripkit.example/tripkit/internal/lru"
)

// MemoryConfig configures a [MemoryStore]. A zero field means the default.
type MemoryConfig struct {
	// MaxBytes bounds bodies and metadata together. The default is 64 MiB.
	MaxBytes int64
	// MaxBodyBytes is the largest body that is stored. The default is an eighth of MaxBytes.
	MaxBodyBytes int64
}

// A MemoryStore is a [Store] in this process that evicts the least recently used.
// It needs no closing.
type MemoryStore struct {
	maxBytes, maxBody int64
	used              atomic.Bool

	mu    sync.Mutex
	table *lru.Table[[]*Entry] // the slices are replaced, never changed
	tags  map[Tag]int32        // how many keys in table have each
}

// NewMemoryStore returns an empty store.
func NewMemoryStore(config MemoryConfig) (*MemoryStore, error) {
	switch {
	case config.MaxBytes < 0:
		return nil, errors.New("cache: MaxBytes is negative")
	case config.MaxBodyBytes < 0:
		return nil, errors.New("cache: MaxBodyBytes is negative")
	}
	maxBytes := cmp.Or(config.MaxBytes, 64<<20)
	s := &MemoryStore{
		maxBytes: maxBytes,
		maxBody:  min(cmp.Or(config.MaxBodyBytes, maxBytes/8), maxBytes),
		tags:     map[Tag]int32{},
	}
	s.table = lru.New[[]*Entry](maxBytes, s.uncount)
	return s, nil
}

func (s *MemoryStore) uncount(removed lru.Key) {
	if tag := Resource(removed.Group).Tag(); s.tags[tag] > 1 {
		s.tags[tag]--
	} else {
		delete(s.tags, tag)
	}
}

func (k Key) inTable() lru.Key { return lru.Key{Group: k.Resource, Member: k.Scope} }

// Lookup implements [Store].
func (s *MemoryStore) Lookup(_ context.Context, key Key) ([]*Entry, error) {
	s.mu.Lock()
	variants, _ := s.table.Get(key.inTable())
	s.mu.Unlock()
	return variants, nil
}

// Unused implements [Screener].
func (s *MemoryStore) Unused(store Store) bool { return store == s && !s.used.Load() }

// Lacks implements [Screener].
func (s *MemoryStore) Lacks(store Store, tag Tag) bool {
	if store != s {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tags[tag] == 0
}

// OpenBody implements [Store].
func (s *MemoryStore) OpenBody(ctx context.Context, e *Entry, offset int64) (io.ReadCloser, error) {
	variants, _ := s.Lookup(ctx, e.Key)
	return OpenInline(variants, e, offset)
}

// Create implements [Store].
func (s *MemoryStore) Create(_ context.Context, e *Entry) (Writer, error) {
	s.used.Store(true)
	return BufferWriter(e, s.maxBody, func(e *Entry) error { return s.edit(e.Key, PutInline(e)) })
}

// Update implements [Store].
func (s *MemoryStore) Update(_ context.Context, e *Entry) error {
	return s.edit(e.Key, UpdateInline(e))
}

// Delete implements [Store].
func (s *MemoryStore) Delete(_ context.Context, e *Entry) error {
	return s.edit(e.Key, DeleteInline(e))
}

func (s *MemoryStore) edit(key Key, change InlineEdit) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	variants, known := s.table.Peek(key.inTable())
	variants, err := change(slices.Clone(variants))
	if err != nil {
		return err
	}
	var weight int64
	for _, e := range variants {
		weight += e.Footprint()
	}
	for weight > s.maxBytes {
		weight -= variants[0].Footprint()
		variants = slices.Delete(variants, 0, 1)
	}
	if len(variants) == 0 {
		s.table.Remove(key.inTable())
		return nil
	}
	if !known {
		s.tags[key.Resource.Tag()]++
	}
	s.table.Put(key.inTable(), variants, weight)
	return nil
}

// Invalidate implements [Store].
func (s *MemoryStore) Invalidate(_ context.Context, resource Resource) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.table.RemoveGroup(resource)
	return nil
}

// List implements [Store].
func (s *MemoryStore) List(context.Context) iter.Seq2[*Entry, error] {
	return func(yield func(*Entry, error) bool) {
		s.mu.Lock()
		all := s.table.Values()
		s.mu.Unlock()
		for _, e := range slices.Concat(all...) {
			if !yield(e, nil) {
				return
			}
		}
	}
}
