package diskstore

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"tripkit.example/tripkit/cache"
)

const (
	// A process names up to maxNamed writes in each beat. Then one general ring stands for the rest of it.
	beat     = 100 * time.Millisecond
	maxNamed = 10

	// A ring is two numbers: namesTag and a tag, or else the ringer's id and noise.
	ringSize = 8
	namesTag = 1<<32 - 1

	maxBellSize = 16 << 10
)

// A bell tells processes of each other's new entries. Each appends rings to the file "bell".
type bell struct {
	path  string
	clock func() instant
	id    uint32

	mu      sync.Mutex
	beatEnd instant
	writes  int  // in this beat
	hurried bool // the beat before had too many to name
	covered bool // by a general ring, until beatEnd

	rings []byte // never changed
	asOf  instant
}

func newBell(f folder, clock func() instant) *bell {
	return &bell{path: f.join("bell"), clock: clock, id: 1 + rand.Uint32N(namesTag-1)}
}

// ring follows each write of a file with tag.
func (b *bell) ring(tag cache.Tag) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if now := b.clock(); now >= b.beatEnd {
		b.hurried = b.writes > maxNamed && now < b.beatEnd+beat
		b.beatEnd, b.writes, b.covered = now+beat, 0, false
	}
	if b.writes++; b.covered {
		return
	}
	general := b.hurried || b.writes > maxNamed
	if b.append(tag, general) == nil {
		b.covered = general
	} else {
		_ = os.Remove(b.path) // which takes no descriptor and no space, and is heard too
	}
}

func (b *bell) append(tag cache.Tag, general bool) error {
	file, err := openBookkeeping(b.path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.Size() >= maxBellSize {
		if err := os.Truncate(b.path, 0); err != nil {
			return err
		}
	}
	ring := uint64(tag)<<32 | namesTag
	// Noise at its start keeps a file that was cut or made anew from passing for the old one.
	if general || info.Size() == 0 || info.Size() >= maxBellSize {
		ring = rand.Uint64()<<32 | uint64(b.id)
	}
	_, err = file.Write(binary.LittleEndian.AppendUint64(nil, ring))
	return err
}

// latest returns the rings up to a moment ago, and that moment. So one read serves all shards.
func (b *bell) latest() (rings []byte, asOf instant) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if now := b.clock(); b.rings == nil || now >= b.asOf+beat {
		b.rings, b.asOf = b.read(), now
	}
	return b.rings, b.asOf
}

// read returns nothing for a bell that does not work.
func (b *bell) read() []byte {
	if info, err := os.Lstat(b.path); err != nil || !info.Mode().IsRegular() || info.Size() > 2*maxBellSize {
		return nil
	}
	rings, _ := os.ReadFile(b.path)
	return rings
}

// An ear is one listener's place among the rings.
type ear struct {
	heard []byte
	// sure is unset after a ring that may stand for writes still to come.
	sure bool
}

// hear returns the tags written since it last heard, and whether processes other than own wrote no more.
func (e *ear) hear(rings []byte, own uint32) (written []cache.Tag, complete bool) {
	news, goesOn := bytes.CutPrefix(rings, e.heard)
	wasSure := e.sure
	e.heard, e.sure = rings, goesOn && len(e.heard) > 0 && len(news)%ringSize == 0
	if !e.sure {
		return nil, false
	}
	for ring := range slices.Chunk(news, ringSize) {
		switch binary.LittleEndian.Uint32(ring) {
		case namesTag:
			written = append(written, cache.Tag(binary.LittleEndian.Uint32(ring[4:])))
		case own:
		default:
			e.sure = false
		}
	}
	return written, wasSure && e.sure
}
