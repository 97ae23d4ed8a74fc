package diskstore

import (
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
// a byte to the file "bell", so the size counts the rings, and each knows its own share.
type bell struct {
	path  string
	clock func() instant

	mu       sync.Mutex
	expected int64   // the size, if nobody else has rung
	heard    instant // when it was last another size
	nextRing instant
}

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
	if err := b.lengthen(); err != nil {
		_ = os.Remove(b.path) // which takes no descriptor and no space, and is heard too
		return
	}
	b.expected, b.nextRing = b.expected+1, now+ringEvery
}

func (b *bell) lengthen() error {
	file, err := createFile(b.path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && (info.Size() == 0 || info.Size() >= maxRings) {
		// A random start keeps a file that was deleted and made anew from passing for the old one.
		_ = os.Truncate(b.path, rand.Int64N(maxRings/2))
	}
	_, err = file.Write([]byte{0})
	return err
}

// silentSince reports whether other processes are known to have added nothing since then.
// A ring from just before may stand for a write just after.
func (b *bell) silentSince(then instant) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if info, err := os.Lstat(b.path); err != nil || !info.Mode().IsRegular() {
		b.heard = b.clock()
	} else if info.Size() != b.expected {
		b.expected, b.heard = info.Size(), b.clock()
	}
	return b.heard+ringEvery < then
}
