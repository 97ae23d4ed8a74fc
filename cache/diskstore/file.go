package diskstore

import (
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"tripkit.example/tripkit/cache"
)

const (
	// smallFile is the size up to which a file is read whole, and its body kept inline.
	smallFile = 20 << 10
	// maxMetadata is above the largest header that net/http accepts by default.
	maxMetadata = 32 << 20
)

// errUnfinished is for a file whose writer has not got to its head, or never will.
var errUnfinished = errors.New("diskstore: unfinished file")

// An entryFile is an entry and where it was found.
type entryFile struct {
	entry    *cache.Entry
	path     string
	modified time.Time
	sole     bool
}

// readAt takes a file that ends early for a damaged one.
func readAt(file io.ReaderAt, into []byte, offset int64) error {
	_, err := file.ReadAt(into, offset)
	if err == io.EOF {
		return cache.ErrCorrupt
	}
	return err
}

func openHead(path string, flag int) (*os.File, head, error) {
	file, err := openFile(path, flag)
	if err != nil {
		return nil, head{}, err
	}
	var h head
	data := make([]byte, headSize)
	if err = readAt(file, data, 0); err == nil {
		h, err = parseHead(data)
	}
	if err != nil {
		_ = file.Close()
		return nil, head{}, err
	}
	return file, h, nil
}

func readHead(path string) (head, error) {
	file, h, err := openHead(path, os.O_RDONLY)
	if err == nil {
		_ = file.Close() // it was only read
	}
	return h, err
}

// find opens the file that holds the body of e, or returns cache.ErrGone.
func (f folder) find(e *cache.Entry, flag int) (*os.File, head, error) {
	first := f.firstOf(e.Key)
	for step := range 3 { // the first place again, as the file may just have been promoted
		path := first
		if step == 1 {
			path = furtherVariant(first, e.Variant)
		}
		file, h, err := openHead(path, flag)
		switch {
		case err == nil && h.describes(e):
			return file, h, nil
		case err == nil:
			_ = file.Close()
		case !errors.Is(err, cache.ErrGone) && !errors.Is(err, cache.ErrCorrupt): // Lookup drops a damaged one
			return nil, head{}, err
		}
	}
	return nil, head{}, cache.ErrGone
}

// read returns the entry at path, and removes the file if it is damaged or abandoned.
func (s *Store) read(path string, inline bool) (entryFile, error) {
	found, err := readEntry(path, inline)
	if errors.Is(err, cache.ErrCorrupt) { // perhaps only in the middle of a write
		found, err = readEntry(path, inline)
	}
	if errors.Is(err, errUnfinished) {
		if time.Since(found.modified) > orphanAge {
			_, _ = s.folder.erase(path) // if it stays, the next write replaces it
		}
		return entryFile{}, cache.ErrGone
	}
	if err == nil && found.entry.Key != s.folder.keyOf(path) {
		err = cache.ErrCorrupt
	}
	if errors.Is(err, cache.ErrCorrupt) {
		_, _ = s.folder.erase(path) // if it stays, it is a miss each time
	}
	return found, err
}

func readEntry(path string, inline bool) (entryFile, error) {
	file, err := glanceAt(path)
	if err != nil {
		return entryFile{}, err
	}
	defer file.Close()
	size, modified, err := file.stat()
	if err != nil {
		return entryFile{}, err
	}
	buffer := borrow(smallFile)
	defer giveBack(buffer)
	start, whole := (*buffer)[:headSize], size <= smallFile
	if whole {
		start = start[:size]
	}
	if err := readAt(file, start, 0); err != nil {
		return entryFile{}, err
	}
	if isBlank(start[:min(len(start), headSize)]) {
		return entryFile{modified: modified}, errUnfinished
	}
	h, err := parseHead(start)
	if err != nil {
		return entryFile{}, err
	}
	found := entryFile{path: path, modified: modified, sole: h.sole}
	if whole {
		found.entry, err = h.parseFile(start, inline)
	} else {
		found.entry, err = h.readTail(file, start, size)
	}
	return found, err
}

// parseFile reads the whole of a small file, and keeps no reference to it.
func (h head) parseFile(data []byte, inline bool) (*cache.Entry, error) {
	end := h.metadataOffset()
	if end > int64(len(data)) {
		return nil, cache.ErrCorrupt
	}
	e, err := h.parseMetadata(data[end:])
	if err != nil || !inline || h.size == 0 {
		return e, err
	}
	body, err := h.checkBlock(0, data[headSize:end])
	e.Body = slices.Clone(body)
	return e, err
}

// readTail reads the metadata of a large file. It reuses the space of start.
func (h head) readTail(file glance, start []byte, fileSize int64) (*cache.Entry, error) {
	length := fileSize - h.metadataOffset()
	if length < 0 || length > maxMetadata {
		return nil, cache.ErrCorrupt
	}
	tail := slices.Grow(start[:0], int(length))[:length]
	if err := readAt(file, tail, h.metadataOffset()); err != nil {
		return nil, err
	}
	return h.parseMetadata(tail)
}
