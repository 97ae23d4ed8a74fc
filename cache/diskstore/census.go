package diskstore

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"tripkit.example/tripkit/cache"
)

const (
	// A listing costs about as much as leastMisses failed opens, and one more for
	// each namesPerMiss names in it.
	leastMisses  = 16
	namesPerMiss = 4
)

// A census lists the resources of one shard, so that a run of misses costs one
// listing rather than a failed open each. It is taken once the misses within trustFor
// have cost as much as it will, or at once if those of the span before did. It stands
// for the disk until the span ends.
type census struct {
	mu      sync.Mutex
	until   instant
	misses  int
	size    int      // the shard had at least so many names when last listed
	present []uint64 // sorted tags; nil if none was taken in this span
}

// tagOf is a short form of resource. Two that share one cost a failed open.
func tagOf(resource cache.Digest) uint64 { return binary.LittleEndian.Uint64(resource[8:]) }

// excludes reports whether resource is known to have no files.
func (c *census) excludes(f folder, resource cache.Digest, now instant) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now >= c.until {
		due := c.misses >= c.price() && now < c.until+trustFor
		if c.until, c.misses, c.present = now+trustFor, 0, nil; due {
			c.take(f.shardOf(resource))
		}
	}
	if _, listed := slices.BinarySearch(c.present, tagOf(resource)); listed || c.present == nil {
		return false
	}
	c.misses++
	return true
}

// include follows each change to the files of resource by this process.
func (c *census) include(resource cache.Digest, now instant) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now >= c.until {
		c.present = nil
	} else if i, listed := slices.BinarySearch(c.present, tagOf(resource)); !listed && c.present != nil {
		c.present = slices.Insert(c.present, i, tagOf(resource))
	}
}

// countMiss follows a failed open in the shard of resource.
func (c *census) countMiss(f folder, resource cache.Digest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.misses++; c.present == nil && c.misses == c.price() {
		c.take(f.shardOf(resource))
	}
}

// price is what a listing is expected to cost, in failed opens.
func (c *census) price() int { return leastMisses + c.size/namesPerMiss }

// take gives up on a shard whose listing would cost twice the price.
func (c *census) take(shard string) {
	limit := 2 * namesPerMiss * c.price()
	var names []string
	dir, err := os.Open(shard)
	if err == nil {
		names, err = dir.Readdirnames(limit)
		_ = dir.Close() // it was only read
	}
	c.size = len(names)
	if c.size == limit || err != nil && err != io.EOF && !errors.Is(err, fs.ErrNotExist) {
		return
	}
	c.present = make([]uint64, len(names))
	for i, name := range names {
		var resource cache.Digest
		_, _ = hex.Decode(resource[:], []byte(name[:min(len(name), 2*len(resource))])) // a stranger costs an open at most
		c.present[i] = tagOf(resource)
	}
	slices.Sort(c.present)
}
