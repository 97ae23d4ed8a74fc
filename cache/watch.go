package cache

import (
	"sync"
	"sync/atomic"
)

// watches lets a write tell the fetches in flight that what they bring may be
// older than itself, and must not be stored.
type watches struct {
	mu     sync.Mutex
	active map[Digest]*watch
}

// A watch is shared by the fetches of one resource that no write has come between.
type watch struct {
	owner    *watches
	resource Digest
	holders  int
	written  atomic.Bool
}

func (ws *watches) start(resource Digest) *watch {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w := ws.active[resource]
	if w == nil {
		if ws.active == nil {
			ws.active = map[Digest]*watch{}
		}
		w = &watch{owner: ws, resource: resource}
		ws.active[resource] = w
	}
	w.holders++
	return w
}

func (ws *watches) overtake(resource Digest) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w := ws.active[resource]; w != nil {
		w.written.Store(true)
		delete(ws.active, resource)
	}
}

func (w *watch) overtaken() bool { return w.written.Load() }

// extend calls for one more end.
func (w *watch) extend() {
	w.owner.mu.Lock()
	defer w.owner.mu.Unlock()
	w.holders++
}

func (w *watch) end() {
	w.owner.mu.Lock()
	defer w.owner.mu.Unlock()
	if w.holders--; w.holders == 0 && !w.overtaken() {
		delete(w.owner.active, w.resource)
	}
}
