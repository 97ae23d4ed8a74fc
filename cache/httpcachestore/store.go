// Package httpcachestore eases the move from github.com/gregjones/httpcache.
// [New] keeps a tripkit cache in any of that library's back ends, and
// [ReadThrough] lets a new store draw on a folder that its diskcache wrote.
package httpcachestore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"sync"

	"tripkit.example/tripkit/cache"
)

// A Backend has the methods of httpcache.Cache.
type Backend interface {
	Get(key string) (value []byte, ok bool)
	Set(key string, value []byte)
	Delete(key string)
}

// Config configures a [Store]. A zero field means the default.
type Config struct {
	// MaxBodyBytes is the largest body that is stored. Bodies pass through memory
	// whole, so the default is 8 MiB.
	MaxBodyBytes int64
}

// A Store is a [cache.Store] in a Backend, which also decides what is evicted.
// It cannot list. What httpcache left in the Backend is read as by [ReadThrough].
type Store struct {
	backend Backend
	maxBody int64
	// A Backend has no atomic update. Reads lock too, since diskcache can keep an
	// old value in memory for ever if a read overlaps a write.
	stripes [64]sync.RWMutex
}

// New returns a Store in backend.
func New(backend Backend, config Config) (*Store, error) {
	switch {
	case backend == nil:
		return nil, errors.New("httpcachestore: backend is nil")
	case config.MaxBodyBytes < 0:
		return nil, errors.New("httpcachestore: MaxBodyBytes is negative")
	}
	return &Store{backend: backend, maxBody: cmp.Or(config.MaxBodyBytes, cache.VerifiedSize)}, nil
}

func (s *Store) stripe(resource cache.Resource) *sync.RWMutex {
	return &s.stripes[int(resource[0])%len(s.stripes)]
}

// Lookup implements [cache.Store].
func (s *Store) Lookup(_ context.Context, key cache.Key) ([]*cache.Entry, error) {
	lock := s.stripe(key.Resource)
	lock.RLock()
	defer lock.RUnlock()
	return s.variants(key, s.index(key.Resource))
}

// OpenBody implements [cache.Store].
func (s *Store) OpenBody(ctx context.Context, e *cache.Entry, offset int64) (io.ReadCloser, error) {
	variants, err := s.Lookup(ctx, e.Key)
	if err != nil {
		return nil, err
	}
	return cache.OpenInline(variants, e, offset)
}

// Create implements [cache.Store].
func (s *Store) Create(_ context.Context, e *cache.Entry) (cache.Writer, error) {
	return cache.BufferWriter(e, s.maxBody, func(e *cache.Entry) error {
		return s.edit(e.Key, cache.PutInline(e))
	})
}

// Update implements [cache.Store]. A Backend can only rewrite the body as well.
func (s *Store) Update(_ context.Context, e *cache.Entry) error {
	return s.edit(e.Key, cache.UpdateInline(e))
}

// Delete implements [cache.Store].
func (s *Store) Delete(_ context.Context, e *cache.Entry) error {
	return s.edit(e.Key, cache.DeleteInline(e))
}

func (s *Store) edit(key cache.Key, change cache.InlineEdit) error {
	lock := s.stripe(key.Resource)
	lock.Lock()
	defer lock.Unlock()
	index := s.index(key.Resource)
	variants, _ := s.variants(key, index) // what is damaged is replaced
	variants, err := change(variants)
	if err != nil {
		return err
	}
	if len(variants) == 0 {
		s.backend.Delete(variantsKey(key))
		return nil
	}
	if len(index) == 0 {
		index = make([]cache.Digest, 1)
		_, _ = rand.Read(index[0][:]) // never fails
	}
	if !slices.Contains(index[1:], key.Scope) && len(index) <= maxIndexed {
		s.backend.Set(indexKey(key.Resource), encodeIndex(append(index, key.Scope)))
	}
	s.backend.Set(variantsKey(key), encodeVariants(index[0], variants))
	return nil
}

// Invalidate implements [cache.Store].
func (s *Store) Invalidate(_ context.Context, resource cache.Resource) error {
	lock := s.stripe(resource)
	lock.Lock()
	defer lock.Unlock()
	index := s.index(resource)
	s.backend.Delete(indexKey(resource))
	for _, scope := range index[min(1, len(index)):] {
		s.backend.Delete(variantsKey(cache.Key{Resource: resource, Scope: scope}))
	}
	return nil
}

// List yields [errors.ErrUnsupported].
func (s *Store) List(context.Context) iter.Seq2[*cache.Entry, error] {
	return func(yield func(*cache.Entry, error) bool) {
		yield(nil, fmt.Errorf("httpcachestore: a back end cannot list its keys: %w", errors.ErrUnsupported))
	}
}

// Inherited implements [cache.Inheritor].
func (s *Store) Inherited(req *http.Request) (http.Header, []byte) {
	dump, _ := s.backend.Get(req.URL.String())
	return parseDump(dump, req)
}
