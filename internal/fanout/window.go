package fanout

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
)

const blockSize = 32 << 10

type block [blockSize]byte

var blockPool = sync.Pool{New: func() any { return new(block) }}

// ErrLeftBehind is the error of a Reader whose next bytes are no longer kept.
var ErrLeftBehind = errors.New("dedupe: fell too far behind the other readers of a shared response")

// A window keeps the newest bytes of a stream in blocks of memory, and older ones that
// some reader still needs in a file, which is used as a ring of blocks.
type window struct {
	limits *Limits
	// The file holds the bytes from floor to split, and blocks those from split to end.
	floor, split, end int64
	blocks            []*block
	file              *os.File
	fileIsListed      bool
	spillErr          error
}

// room returns the space for the next bytes. Nobody needs those before keepFrom.
func (w *window) room(keepFrom int64) []byte {
	if w.end%blockSize == 0 && w.end == w.split+int64(len(w.blocks))*blockSize {
		for len(w.blocks) > 0 && (w.split+blockSize <= keepFrom || w.end-w.split >= w.limits.Memory) {
			w.evictOldest(keepFrom)
		}
		w.blocks = append(w.blocks, blockPool.Get().(*block))
	}
	return w.blocks[len(w.blocks)-1][w.end%blockSize:]
}

func (w *window) evictOldest(keepFrom int64) {
	oldest, next := w.blocks[0], w.split+blockSize
	if next > keepFrom && w.spill(oldest) {
		w.floor = max(w.floor, next-w.ringSize())
	} else {
		w.floor = next
	}
	w.split, w.blocks = next, slices.Delete(w.blocks, 0, 1)
	blockPool.Put(oldest)
}

func (w *window) ringSize() int64 { return w.limits.Spill / blockSize * blockSize }

func (w *window) spill(oldest *block) bool {
	if w.ringSize() <= 0 {
		return false
	}
	var err error
	if w.file == nil {
		err = w.createFile()
	}
	if err == nil {
		_, err = w.file.WriteAt(oldest[:], w.split%w.ringSize())
	}
	if err != nil {
		w.spillErr = err
	}
	return err == nil
}

// createFile unlinks the file at once, so that a kill leaves nothing. Windows does not
// allow that.
func (w *window) createFile() (err error) {
	if w.file, err = os.CreateTemp(w.limits.TempDir, "tripkit-shared-*"); err == nil {
		w.fileIsListed = os.Remove(w.file.Name()) != nil
	}
	return err
}

// readAt reads from one block. offset is before end.
func (w *window) readAt(p []byte, offset int64) (int, error) {
	within := offset % blockSize
	p = p[:min(int64(len(p)), blockSize-within, w.end-offset)]
	switch {
	case offset >= w.split:
		return copy(p, w.blocks[(offset-w.split)/blockSize][within:]), nil
	case offset >= w.floor:
		n, err := w.file.ReadAt(p, offset%w.ringSize())
		if err != nil {
			return 0, fmt.Errorf("%w: %w", ErrLeftBehind, err)
		}
		return n, nil
	case w.spillErr != nil:
		return 0, fmt.Errorf("%w: %w", ErrLeftBehind, w.spillErr)
	}
	return 0, ErrLeftBehind
}

// free gives up everything that is kept. Nothing may be writing to room.
func (w *window) free() {
	for _, b := range w.blocks {
		blockPool.Put(b)
	}
	w.blocks = nil
	if w.file == nil {
		return
	}
	_ = w.file.Close() // nobody will read it
	if w.fileIsListed {
		_ = os.Remove(w.file.Name())
	}
	w.file = nil
}
