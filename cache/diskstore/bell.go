package diskstore

import (
	"bytes"
	"encoding/binary"
	"io/fs"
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

	// What was last read.
	rings       []byte
	file        fs.FileInfo
	asOf        instant
	written     [len(hexDigits)][]cache.Tag // that each shard has yet to ask for
	unsureUntil instant                     // others may have written more up to then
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
	full := info.Size() >= maxBellSize
	if full {
		if err := os.Truncate(b.path, 0); err != nil {
			return err
		}
	}
	ring := uint64(tag)<<32 | namesTag
	// Noise at its start keeps a file that was cut or made anew from passing for the old one.
	if general || full || info.Size() == 0 {
		ring = rand.Uint64()<<32 | uint64(b.id)
	}
	_, err = file.Write(binary.LittleEndian.AppendUint64(nil, ring))
	return err
}

// news returns the tags written in a shard since it last asked, up to the moment asOf. They are
// complete if other processes have left no write unnamed since then.
func (b *bell) news(shard byte, then instant) (written []cache.Tag, complete bool, asOf instant) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if now := b.clock(); b.rings == nil || now >= b.asOf+beat { // so one read serves all shards
		if b.asOf = now; !b.listen() {
			b.unsureUntil, b.written = b.clock()+beat, [len(hexDigits)][]cache.Tag{}
		}
	}
	written, b.written[shard] = b.written[shard], nil
	return written, b.unsureUntil < then, b.asOf
}

// listen notes the tags of the new rings, and reports whether those are all that others wrote.
func (b *bell) listen() bool {
	heard, before := b.rings, b.file
	b.rings, b.file = b.read()
	news, goesOn := bytes.CutPrefix(b.rings, heard)
	if !goesOn || len(heard) == 0 || len(news)%ringSize != 0 || isPutBack(before, b.file) {
		return false
	}
	for ring := range slices.Chunk(news, ringSize) {
		if from := binary.LittleEndian.Uint32(ring); from == namesTag {
			tag := cache.Tag(binary.LittleEndian.Uint32(ring[4:]))
			b.written[shardNumber(tag)] = append(b.written[shardNumber(tag)], tag)
		} else if from != b.id {
			return false
		}
	}
	return true
}

// isPutBack reports whether an earlier state of the file may have taken the place of a later one.
func isPutBack(before, now fs.FileInfo) bool {
	return !os.SameFile(before, now) || before.Size() == now.Size() && !before.ModTime().Equal(now.ModTime())
}

// read returns nothing for a bell that does not work.
func (b *bell) read() ([]byte, fs.FileInfo) {
	info, err := os.Lstat(b.path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > 2*maxBellSize {
		return nil, nil
	}
	rings, _ := os.ReadFile(b.path)
	return rings, info
}
