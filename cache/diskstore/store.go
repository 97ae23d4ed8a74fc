// Package diskstore is a [cache.Store] in a folder, built on diskv.
//
// Each entry is one file, which counts only once it is whole and carries
// checksums, so a crash costs a miss at worst. Several processes can share a
// folder, and each sees the others' changes within half a second.
package diskstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"tripkit.example/tripkit/cache"
)

// Config configures a [Store]. A zero field means the default.
type Config struct {
	// MaxBytes bounds the folder, with each file counted in blocks of 4 KiB.
	// The least recently used entries make room for new ones. The default is 1 GiB.
	MaxBytes int64
	// MaxBodyBytes is the largest body that is stored. The default is 512 MiB, or
	// half of MaxBytes if that is less.
	MaxBodyBytes int64
	// MemoryBytes bounds the entries that are also held in memory. The default is
	// 64 MiB, and negative means none.
	MemoryBytes int64
}

// A Store keeps a cache on disk.
type Store struct {
	folder  folder
	maxBody int64
	tier    *tier
	budget  *budget
	bell    *bell
	stripes [256]sync.Mutex // each orders this process's work on the files of some resources
	shards  [len(hexDigits)]census
	swept   sync.Once

	used        atomic.Bool  // this process has written, or has seen the folder
	unusedUntil atomic.Int64 // an instant
}

// Open returns the Store in dir, which it creates if need be. It keeps to the
// subfolder "tripkit", and reads no entry. A folder in a newer format is
// refused with [cache.ErrNewerFormat].
func Open(dir string, config Config) (*Store, error) {
	switch {
	case dir == "":
		return nil, errors.New("diskstore: dir is empty")
	case config.MaxBytes < 0:
		return nil, errors.New("diskstore: MaxBytes is negative")
	case config.MaxBodyBytes < 0:
		return nil, errors.New("diskstore: MaxBodyBytes is negative")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, folderPerm)
	}
	if err != nil {
		return nil, fmt.Errorf("diskstore: %w", err)
	}
	root, err := folderIn(dir)
	if err != nil {
		return nil, err
	}
	maxBytes := cmp.Or(config.MaxBytes, 1<<30)
	s := &Store{
		folder:  root,
		maxBody: min(cmp.Or(config.MaxBodyBytes, min(512<<20, maxBytes/2)), maxBytes),
		tier:    newTier(max(cmp.Or(config.MemoryBytes, 64<<20), 0)),
	}
	s.budget, s.bell = newBudget(root, maxBytes, s.tier), newBell(root, s.tier.now)
	return s, nil
}

// Close records which entries were used last, for the next process to evict by.
// No entry depends on it.
func (s *Store) Close() error {
	s.tier.recordUses()
	s.budget.returnCredit()
	return nil
}

func (s *Store) lock(resource cache.Resource) *sync.Mutex {
	stripe := &s.stripes[resource[1]]
	stripe.Lock()
	return stripe
}

func (s *Store) censusOf(tag cache.Tag) *census { return &s.shards[shardNumber(tag)] }

// change runs an edit of the files of key, which the next Lookup then reads anew.
func (s *Store) change(key cache.Key, edit func() error) error {
	stripe := s.lock(key.Resource)
	defer stripe.Unlock()
	err := edit()
	s.tier.expire(key)
	s.censusOf(key.Resource.Tag()).include(key.Resource.Tag(), s.tier.now())
	return err
}

// Update implements [cache.Store]. It overwrites the metadata in place, since
// a rename is slow and a torn write fails its checksum.
func (s *Store) Update(_ context.Context, e *cache.Entry) error {
	return s.change(e.Key, func() error {
		file, head, err := s.folder.find(e, os.O_RDWR)
		if err != nil {
			return err
		}
		buffer := borrow(smallFile)
		defer giveBack(buffer)
		_, err = file.WriteAt(appendMetadata((*buffer)[:0], e.WithBody(head.size, nil)), head.metadataOffset())
		return errors.Join(err, file.Close())
	})
}

// Delete implements [cache.Store].
func (s *Store) Delete(_ context.Context, e *cache.Entry) error {
	var freed int64
	defer func() { s.budget.release(freed) }()
	return s.change(e.Key, func() error {
		if s.folder.hasTwin(e) { // which would outlive e
			_, _ = s.readVariants(e.Key)
		}
		for { // until it is gone, as an eviction may promote the file in between
			file, _, err := s.folder.find(e, os.O_RDONLY)
			if errors.Is(err, cache.ErrGone) {
				return nil
			} else if err != nil {
				return err
			}
			_ = file.Close() // it was only read
			size, err := s.folder.erase(file.Name())
			if freed += size; err != nil {
				return err
			}
		}
	})
}

// Invalidate implements [cache.Store].
func (s *Store) Invalidate(_ context.Context, resource cache.Resource) error {
	var freed int64
	defer func() { s.budget.release(freed) }()
	defer s.lock(resource).Unlock()
	s.tier.forgetResource(resource)
	var failures error
	for path, err := range s.folder.filesOf(resource) {
		var size int64
		if err == nil {
			size, err = s.folder.erase(path)
		}
		freed, failures = freed+size, errors.Join(failures, err)
	}
	return failures
}

// List implements [cache.Store]. It drops the damaged entries that it meets.
func (s *Store) List(ctx context.Context) iter.Seq2[*cache.Entry, error] {
	return func(yield func(*cache.Entry, error) bool) {
		for path, err := range s.folder.files() {
			var found entryFile
			if err = cmp.Or(err, ctx.Err()); err == nil {
				found, err = s.read(path, false)
			}
			if errors.Is(err, cache.ErrGone) || errors.Is(err, cache.ErrCorrupt) {
				continue
			}
			if !yield(found.entry, err) || err != nil {
				return
			}
		}
	}
}
