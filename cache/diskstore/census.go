package diskstore

import (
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

// A census lists the tags in one shard, so that a run of misses costs one
// listing rather than a failed open each. It is taken once the misses within trustFor
// have cost as much as it will, or at once if those of the span before did. It stands
// for the disk until the span ends.
type census struct {
	mu      sync.Mutex
	until   instant
	misses  int
	size    int         // the shard had at least so many names when last listed
	present []cache.Tag // sorted; nil if none was taken in this span
}

// excludes reports whether it is known that no file has tag.
func (c *census) excludes(f folder, tag cache.Tag, now instant) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now >= c.until {
		due := c.misses >= c.price() && now < c.until+trustFor
		if c.until, c.misses, c.present = now+trustFor, 0, nil; due {
			c.take(f.shardOf(tag))
		}
	}
	if _, listed := slices.BinarySearch(c.present, tag); listed || c.present == nil {
		return false
	}
	c.misses++
	return true
}

// include follows each change to the files with tag by this process.
func (c *census) include(tag cache.Tag, now instant) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now >= c.until {
		c.present = nil
	} else if i, listed := slices.BinarySearch(c.present, tag); !listed && c.present != nil {
		c.present = slices.Insert(c.present, i, tag)
	}
}

// countMiss follows a failed open in the shard of tag.
func (c *census) countMiss(f folder, tag cache.Tag) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.misses++; c.present == nil && c.misses == c.price() {
		c.take(f.shardOf(tag))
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
	c.present = make([]cache.Tag, len(names))
	for i, name := range names {
		var resource cache.Resource
		_, _ = hex.Decode(resource[:], []byte(name[:min(len(name), 2*len(resource))])) // a stranger costs an open at most
		c.present[i] = resource.Tag()
	}
	slices.Sort(c.present)
}
