package cache

import (
	"hash/maphash"
	"net/url"
	"sync/atomic"
)

// removals counts the user's deletions, so that no request joins a fetch from before one.
// They are counted by a hash of the path, and a collision only costs a chance to share.
type removals struct {
	seed   maphash.Seed
	ofAll  atomic.Uint32
	byPath [256]atomic.Uint32
}

func (r *removals) of(u *url.URL) *atomic.Uint32 {
	return &r.byPath[maphash.String(r.seed, keyedPath(u))%uint64(len(r.byPath))]
}
