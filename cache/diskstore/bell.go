package diskstore

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"sync"
	"time"
)

const (
	// ringEvery is how long one ring stands for the further writes of its process.
	ringEvery = 100 * time.Millisecond
	// maxRings keeps the file to one block.
	maxRings = 4096
)

// A bell tells whether another process has added entries. A process that does appends
// a byte to the file "bell", and each knows what its own rings made of that file.
type bell struct {
	path  string
	clock func() instant

	mu       sync.Mutex
	expected stamp   // if nobody else has rung
	heard    instant // when it last had another
	nextRing instant
}

// A stamp has both, since a size can come again after a cut, and a file's time is coarse.
type stamp struct{ size, modified int64 }

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

func newBell(f folder, clock func() instant) *bell {
	return &bell{path: f.join("bell"), clock: clock}
}

// ring follows each write, so the write is at most ringEvery later than some ring.
func (b *bell) ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.clock()
	if now < b.nextRing {
		return
	}
	before, after, err := b.lengthen()
	if err != nil {
		_ = os.Remove(b.path) // which takes no descriptor and no space, and is heard too
		return
	}
	if b.nextRing = now + ringEvery; stampOf(before) == b.expected && after.Size() == before.Size()+1 {
		b.expected = stampOf(after)
	}
}

func (b *bell) lengthen() (before, after fs.FileInfo, err error) {
	file, err := openBookkeeping(b.path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	if before, err = file.Stat(); err != nil {
		return nil, nil, err
	}
	if before.Size() == 0 || before.Size() >= maxRings {
		// A random start keeps a file that was deleted and made anew from passing for the old one.
		_ = os.Truncate(b.path, rand.Int64N(maxRings/2))
	}
	if _, err = file.Write([]byte{0}); err == nil {
		after, err = file.Stat()
	}
	return before, after, err
}

// silentSince reports whether other processes are known to have added nothing since then.
// A ring from just before may stand for a write just after.
func (b *bell) silentSince(then instant) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if info, err := os.Lstat(b.path); err != nil || !info.Mode().IsRegular() {
		b.heard = b.clock()
	} else if stampOf(info) != b.expected {
		b.expected, b.heard = stampOf(info), b.clock()
	}
	return b.heard+ringEvery < then
}
