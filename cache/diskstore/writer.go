package diskstore

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"os"

	"tripkit.example/tripkit/cache"
)

// Create implements [cache.Store].
func (s *Store) Create(_ context.Context, e *cache.Entry) (cache.Writer, error) {
	if e.Size > s.maxBody {
		return nil, cache.ErrTooLarge
	}
	s.used.Store(true)
	s.swept.Do(s.folder.sweepOrphans)
	h := head{variant: e.Variant, bodyID: e.BodyID, sole: true}
	return &writer{s, e, h, h.seed(0), newSpool(s.folder, e.BodyID)}, nil
}

type writer struct {
	store    *Store
	entry    *cache.Entry
	head     // with the size so far
	checksum uint32
	spool    spool
}

func (w *writer) Write(p []byte) (n int, err error) {
	if w.size+int64(len(p)) > w.store.maxBody {
		return 0, cache.ErrTooLarge
	}
	for n < len(p) && w.spool.err == nil {
		part := p[n:min(len(p), n+blockSize-int(w.size%blockSize))]
		w.spool.add(part)
		w.checksum = crc32.Update(w.checksum, crc32.IEEETable, part)
		n += len(part)
		if w.size += int64(len(part)); w.size%blockSize == 0 {
			w.endBlock()
		}
	}
	return n, w.spool.err
}

func (w *writer) endBlock() {
	w.spool.add(binary.LittleEndian.AppendUint32(w.spool.spare(), w.checksum))
	w.checksum = w.seed(w.blocks())
}

func (w *writer) Commit() error {
	defer w.spool.discard()
	if w.size%blockSize != 0 {
		w.endBlock()
	}
	w.spool.add(appendMetadata(w.spool.spare(), w.entry.WithBody(w.size, nil)))
	if err := w.spool.seal(w.head); err != nil {
		return err
	}
	return w.store.admit(w.entry, &w.spool)
}

func (w *writer) Abort() { w.spool.discard() }

// admit makes room for a sealed spool and puts it in its place.
func (s *Store) admit(e *cache.Entry, spool *spool) error {
	first := s.folder.firstOf(e.Key)
	further := furtherVariant(first, e.Variant)
	reserved := s.folder.spaceFor(further, spool.size)
	if err := s.budget.reserve(reserved); err != nil {
		return err
	}
	defer func() { s.budget.release(reserved) }()
	defer s.bell.ring(e.Key.Resource.Tag())
	return s.change(e.Key, func() error {
		path, replaced := first, int64(0)
		created, err := spool.createAt(first)
		if !created {
			path, replaced = s.folder.homeOf(e.Variant, first, further)
			err = spool.moveTo(path)
		}
		if err == nil {
			reserved += replaced - s.folder.spaceFor(path, spool.size)
			disclose(first)
		}
		return err
	})
}

// homeOf returns where a variant belongs, and the space of the file that is there.
func (f folder) homeOf(variant cache.Digest, first, further string) (string, int64) {
	h, err := readHead(first)
	if err != nil {
		return first, 0
	}
	home := first
	if h.variant != variant {
		home = further
	}
	info, err := os.Lstat(home)
	if err != nil {
		return home, 0
	}
	return home, f.spaceFor(home, info.Size())
}
