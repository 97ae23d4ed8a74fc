package diskstore

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"sync"

	"tripkit.example/tripkit/cache"
)

// Most entries fit in a spool's buffer, and reach the disk in one write.
var spoolBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 128<<10) }}

// Create implements [cache.Store].
func (s *Store) Create(_ context.Context, e *cache.Entry) (cache.Writer, error) {
	if e.Size > s.maxBody {
		return nil, cache.ErrTooLarge
	}
	s.swept.Do(s.folder.sweepOrphans)
	w := &writer{store: s, entry: e, head: head{e.Variant, e.BodyID, e.Size, true}, out: spoolBuffers.Get().(*bufio.Writer)}
	w.spool.path = s.folder.join("tmp" + separator + e.BodyID.String())
	w.out.Reset(&w.spool)
	w.put(w.appendHead(w.out.AvailableBuffer()))
	w.size, w.checksum = 0, w.seed(0)
	return w, nil
}

type writer struct {
	store    *Store
	entry    *cache.Entry
	head     // with the size so far
	checksum uint32
	out      *bufio.Writer
	spool    spool
}

// put leaves an error in out, which returns it from every later call.
func (w *writer) put(data []byte) { _, _ = w.out.Write(data) }

func (w *writer) Write(p []byte) (n int, err error) {
	if w.size+int64(len(p)) > w.store.maxBody {
		return 0, cache.ErrTooLarge
	}
	for n < len(p) {
		part := p[n:min(len(p), n+blockSize-int(w.size%blockSize))]
		if _, err := w.out.Write(part); err != nil {
			return n, err
		}
		w.checksum = crc32.Update(w.checksum, crc32.IEEETable, part)
		n += len(part)
		if w.size += int64(len(part)); w.size%blockSize == 0 {
			w.endBlock()
		}
	}
	return n, nil
}

func (w *writer) endBlock() {
	w.put(binary.LittleEndian.AppendUint32(w.out.AvailableBuffer(), w.checksum))
	w.checksum = w.seed(w.blocks())
}

func (w *writer) Commit() error {
	err := w.finishFile()
	if err == nil {
		err = w.store.admit(w.entry, &w.spool)
	}
	if err != nil {
		w.spool.discard()
	}
	w.release()
	return err
}

func (w *writer) finishFile() error {
	if w.size%blockSize != 0 {
		w.endBlock()
	}
	w.put(appendMetadata(w.out.AvailableBuffer(), w.entry.WithBody(w.size, nil)))
	if err := w.out.Flush(); err != nil {
		return err
	}
	if w.size != w.entry.Size {
		if _, err := w.spool.file.WriteAt(w.appendHead(w.out.AvailableBuffer()), 0); err != nil {
			return err
		}
	}
	return w.spool.file.Close()
}

func (w *writer) Abort() {
	w.spool.discard()
	w.release()
}

func (w *writer) release() {
	w.out.Reset(nil)
	spoolBuffers.Put(w.out)
	w.out = nil
}

// admit makes room for a finished spool and moves it into place.
func (s *Store) admit(e *cache.Entry, spool *spool) error {
	first := s.folder.firstOf(e.Key)
	further := furtherVariant(first, e.Variant)
	reserved := s.folder.spaceFor(further, spool.size)
	if err := s.budget.reserve(reserved); err != nil {
		return err
	}
	defer func() { s.budget.release(reserved) }()
	return s.change(e.Key, func() error {
		path, replaced := s.folder.homeOf(e.Variant, first, further)
		err := place(spool.path, path)
		if err == nil {
			reserved += replaced - s.folder.spaceFor(path, spool.size)
			disclose(first)
		}
		return err
	})
}

// homeOf returns where a variant belongs, and the space of the file that is there.
func (f folder) homeOf(variant cache.Digest, first, further string) (string, int64) {
	file, h, err := openHead(first, os.O_RDONLY)
	if err != nil {
		return first, 0
	}
	_ = file.Close() // it was only read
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

// A spool is a temporary file that is created by its first write.
type spool struct {
	path string
	file *os.File
	size int64
}

func (s *spool) Write(p []byte) (n int, err error) {
	if s.file == nil {
		if s.file, err = createFile(s.path, os.O_WRONLY|os.O_EXCL); err != nil {
			return 0, err
		}
	}
	n, err = s.file.Write(p)
	s.size += int64(n)
	return n, err
}

func (s *spool) discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.path) // if it stays, it is swept as an orphan
	}
}

// createFile also makes the folders, which someone may have cleared away.
func createFile(path string, flag int) (*os.File, error) {
	file, err := openFile(path, flag|os.O_CREATE)
	if !errors.Is(err, cache.ErrGone) {
		return file, err
	}
	if err := os.MkdirAll(filepath.Dir(path), folderPerm); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flag|os.O_CREATE, filePerm)
}
