package diskstore

import (
	"errors"
	"os"

	"tripkit.example/tripkit/cache"
)

// spoolBuffer is the size up to which an entry waits for its commit in memory. Most do.
const spoolBuffer = 128 << 10

// A spool collects the file of a new entry: in a buffer, and beyond that in a temporary file.
// Its first error is final.
type spool struct {
	folder folder
	name   cache.Digest
	buffer *[]byte
	held   []byte   // in buffer, and not in file yet
	file   *os.File // nil until buffer has overflowed
	size   int64
	err    error
}

// newSpool leaves room for a head, which is known only at the end.
func newSpool(root folder, name cache.Digest) spool {
	buffer := borrow(spoolBuffer)
	clear((*buffer)[:headSize])
	return spool{folder: root, name: name, buffer: buffer, held: (*buffer)[:headSize], size: headSize}
}

// spare returns an empty slice to build the argument of the next add in.
func (s *spool) spare() []byte { return s.held[len(s.held):] }

func (s *spool) add(data []byte) {
	s.size += int64(len(data))
	for s.err == nil {
		n := min(len(data), cap(s.held)-len(s.held))
		if s.held, data = append(s.held, data[:n]...), data[n:]; len(data) == 0 {
			return
		}
		s.flush()
	}
}

func (s *spool) flush() {
	if s.file == nil && s.err == nil {
		s.file, s.err = createFile(s.folder.join("tmp"+separator+s.name.String()), os.O_WRONLY|os.O_EXCL)
	}
	if s.err == nil {
		_, s.err = s.file.Write(s.held)
		s.held = s.held[:0]
	}
}

// seal sets the head, and closes the temporary file if there is one.
func (s *spool) seal(h head) error {
	if s.file == nil {
		h.appendHead(s.held[:0])
		return s.err
	}
	if s.flush(); s.err == nil {
		_, s.err = s.file.WriteAt(h.appendHead(s.held), 0)
	}
	return errors.Join(s.err, s.file.Close())
}

// createAt writes a sealed spool straight to path, and reports false if that is taken
// or the spool is a file already. It takes a third less time than a rename, and is as atomic:
// the head goes last, and a file without one is no entry.
func (s *spool) createAt(path string) (created bool, err error) {
	if s.file != nil {
		return false, nil
	}
	file, err := createFile(path, os.O_WRONLY|os.O_EXCL)
	if err != nil {
		return false, nil //nolint:nilerr // moveTo retries what can heal, and reports the rest
	}
	if _, err = file.WriteAt(s.held[headSize:], headSize); err == nil {
		_, err = file.WriteAt(s.held[:headSize], 0)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_, _ = s.folder.erase(path) // if it stays, it is unfinished
	}
	return true, err
}

// moveTo puts a sealed spool in place of whatever is at path.
func (s *spool) moveTo(path string) error {
	if s.file == nil {
		if s.flush(); s.err != nil {
			return s.err
		}
		if err := s.file.Close(); err != nil {
			return err
		}
	}
	err := place(s.file.Name(), path)
	if err == nil {
		s.file = nil
	}
	return err
}

// discard gives up all that has not been placed.
func (s *spool) discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name()) // if it stays, it is swept as an orphan
	}
	giveBack(s.buffer)
	*s = spool{err: os.ErrClosed}
}
