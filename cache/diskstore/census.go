package diskstore

import (
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"tripkit.example/tripkit/cache"
)

const (
	// A listing costs about as much as leastMisses failed opens, and one more for
	// each namesPerMiss names in it.
	leastMisses  = 16
	namesPerMiss = 8

	// maxAge is how long files can stay unseen that came without a ring, such as by a copy.
	maxAge = time.Minute
)

// A census lists the tags in one shard, so that a run of misses costs one listing rather
// than a failed open each. It is taken once the misses of a span have cost as much as it
// will, or at once if those of the span before did. It stands for the disk until the span
// ends. A span lasts trustFor, and as long again each time the bell has named all new entries.
type census struct {
	mu           sync.Mutex
	began, until instant
	misses       int
	size         int         // the shard had at least so many names when last listed
	present      []cache.Tag // sorted; nil if none was taken in this span
}

// renew prolongs the span in the shard of tag, or begins the next.
func (c *census) renew(f folder, bell *bell, tag cache.Tag, now instant) {
	due := c.misses >= c.price() && now < c.until+trustFor
	written, complete, asOf := bell.news(shardNumber(tag), c.began)
	if c.until = asOf + trustFor; complete && c.misses > 0 && c.until <= c.began+maxAge {
		for _, other := range written {
			c.add(other)
		}
		return
	}
	if c.began, c.misses, c.present = now, 0, nil; due {
		c.take(f.shardOf(tag))
	}
}

// excludes reports whether it is known that no file has tag.
func (c *census) excludes(f folder, bell *bell, tag cache.Tag, now instant) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now >= c.until {
		c.renew(f, bell, tag, now)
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
	if now >= c.began+maxAge {
		c.present = nil
	}
	c.add(tag)
}

func (c *census) add(tag cache.Tag) {
	if i, listed := slices.BinarySearch(c.present, tag); !listed && c.present != nil {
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
