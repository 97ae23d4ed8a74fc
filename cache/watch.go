package cache

import (
	"sync"
	"sync/atomic"
)

// maxLogged is the least number of written resources that a writeLog remembers.
const maxLogged = 1 << 15

// A writeLog lets a fetch find out that a write came after it began, so that what it
// brings may be outdated and must not be stored. A fetch that stores nothing pays one load.
type writeLog struct {
	count atomic.Uint64

	mu            sync.Mutex
	recent, older map[Resource]uint64 // the count after the last write to each resource
	recentSince   uint64
	olderSince    uint64 // writes up to this count are forgotten
}

func (l *writeLog) add(resource Resource) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.recent == nil || len(l.recent) >= maxLogged {
		l.older, l.olderSince = l.recent, l.recentSince
		l.recent, l.recentSince = make(map[Resource]uint64, len(l.older)), l.count.Load()
	}
	l.recent[resource] = l.count.Add(1)
}

// addAll stands for a write to every resource.
func (l *writeLog) addAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.olderSince = l.count.Add(1)
	l.recent, l.older, l.recentSince = nil, nil, l.olderSince
}

// A watch is the place in the log at which a fetch began.
type watch struct {
	log   *writeLog
	since uint64
}

func (l *writeLog) watch() watch { return watch{l, l.count.Load()} }

// overtaken reports whether resource may have been written to since.
func (w watch) overtaken(resource Resource) bool {
	if w.log.count.Load() == w.since {
		return false
	}
	w.log.mu.Lock()
	defer w.log.mu.Unlock()
	return max(w.log.recent[resource], w.log.older[resource], w.log.olderSince) > w.since
}
