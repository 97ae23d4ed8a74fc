package dedupe

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Errors of [OpenFile] and [LoadFile].
var (
	ErrLocked      = errors.New("another writer has it open")
	ErrNotSeenFile = errors.New("not a seen set; a list of URLs has to be imported into one")
	ErrNewerFormat = errors.New("written by a newer version of tripkit")
)

// A FileSet is a [Set] for one process at a time. It holds its marks in memory, and
// appends each change to a file, which it compacts when most of it is out of date.
//
// Marks survive a kill at any moment. A power cut may lose those that the system had
// not yet written out, and their pages are then fetched again.
type FileSet struct {
	localSet
	lock *flock.Flock
}

// OpenFile opens the seen set at path, and creates it if it is absent or empty. Any
// other file is left as it is. The lock is a second file, whose name ends in ".lock".
func OpenFile(path string) (*FileSet, error) {
	set, err := openFile(path)
	return set, inSeenFile(path, err)
}

func openFile(path string) (*FileSet, error) {
	if err := vet(path); err != nil {
		return nil, err
	}
	// All names of the file must lead to one lock, and go on doing so after a
	// compaction, a change of folder included.
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, err
	}
	set := &FileSet{lock: flock.New(path + ".lock")}
	if locked, err := set.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, ErrLocked
	}
	if set.journal, err = openJournal(path, &set.marks); err != nil {
		return nil, errors.Join(err, set.lock.Close())
	}
	set.journal.compactIfWasteful(&set.marks)
	return set, nil
}

// vet runs before the lock is taken, so that a refusal leaves nothing behind.
func vet(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return ErrNotSeenFile
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	return checkHeader(file)
}

// Close flushes the file to the disk and unlocks it. From then on the set fails
// with [fs.ErrClosed].
func (s *FileSet) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed != nil {
		return nil
	}
	s.closed = inSeenFile(s.journal.path, fs.ErrClosed)
	s.marks, s.claims = markTable{}, nil
	return errors.Join(s.journal.close(), s.lock.Close())
}

// LoadFile returns a copy of the marks in the seen set at path. It takes no lock and
// changes nothing, so it can look at a set that a running job has open.
func LoadFile(path string) (*MemorySet, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, inSeenFile(path, err)
	}
	defer file.Close()
	set := NewMemorySet()
	if _, err := replay(file, &set.marks); err != nil {
		return nil, inSeenFile(path, err)
	}
	return set, nil
}

func inSeenFile(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("dedupe: seen file %s: %w", path, err)
}
