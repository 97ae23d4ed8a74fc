package cache

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tripkit.example/tripkit/transport"
)

// Callers that decode one JSON value never see the end of the body. Close reads
// on for them, within these bounds.
const (
	drainBytes = 256 << 10
	drainTime  = 250 * time.Millisecond
)

// A capture is a response body that copies itself to the store as it is read,
// and commits only if it arrived whole.
type capture struct {
	body      io.ReadCloser
	layer     *Layer
	req       *http.Request
	entry     *Entry
	displaced []*Entry
	watch     watch
	taken     atomic.Bool // by a Read while it lasts, or by Close for good

	mu      sync.Mutex
	writer  Writer // nil once it has ended
	written int64
}

// capture makes the body of resp fill e. It returns why that cannot be done, or "".
func (x *exchange) capture(resp *http.Response, e *Entry, watch watch) (unstored string) {
	empty := x.method == http.MethodHead || resp.Body == http.NoBody || resp.StatusCode == http.StatusNoContent ||
		resp.ContentLength == 0 && resp.Header.Get("Content-Length") == "0"
	if empty {
		e.Size = 0
	} else if e.Size == 0 {
		e.Size = -1 // a hand-written base left ContentLength unset
	}
	// The caller may cancel as soon as it has the last byte.
	writer, err := x.layer.store.Create(context.WithoutCancel(x.req.Context()), e)
	if err != nil {
		x.storeFailed("create", err)
		x.layer.remove(x.req, x.superseded())
		if errors.Is(err, ErrTooLarge) {
			return "body is too large"
		}
		return causeStoreFailed.reason
	}
	c := &capture{body: resp.Body, layer: x.layer, req: x.req, entry: e, displaced: x.displaced(), watch: watch, writer: writer}
	if empty {
		c.commit()
	} else {
		resp.Body = c
	}
	return ""
}

func (c *capture) Read(p []byte) (int, error) {
	if !c.taken.CompareAndSwap(false, true) { // two readers would record out of order
		return 0, http.ErrBodyReadAfterClose
	}
	defer c.taken.Store(false)
	return c.read(p)
}

func (c *capture) read(p []byte) (int, error) {
	n, err := c.body.Read(p)
	c.record(p[:n], err == io.EOF, err != nil)
	return n, err
}

func (c *capture) record(data []byte, atEOF, ended bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	declared := c.entry.Size
	if c.written == declared && len(data) > 0 { // it was committed, but a layer below misstated the length
		c.layer.remove(c.req, []*Entry{c.entry})
	}
	if c.written += int64(len(data)); c.writer == nil {
		return
	}
	if _, err := c.writer.Write(data); err != nil {
		c.abort()
		c.layer.storeFailed(c.req, "write", err)
		c.layer.remove(c.req, c.displaced)
		return
	}
	switch {
	case c.written == declared && (atEOF || !ended), atEOF && declared < 0:
		c.commit()
	case ended:
		c.abort()
	}
}

func (c *capture) commit() {
	if c.watch.overtaken(c.entry.Key.Resource) {
		c.abort()
		return
	}
	writer := c.writer
	c.writer = nil
	if err := writer.Commit(); err != nil {
		c.layer.storeFailed(c.req, "commit", err)
		c.layer.remove(c.req, c.displaced)
		return
	}
	obsolete := slices.DeleteFunc(c.displaced, func(old *Entry) bool { return old.Variant == c.entry.Variant })
	if c.watch.overtaken(c.entry.Key.Resource) { // by a write during the commit
		obsolete = append(obsolete, c.entry)
	}
	c.layer.remove(c.req, obsolete)
	c.layer.config.Observer.Emit(c.req, transport.Event{Kind: transport.EventCacheStored, Status: c.entry.Status(), Bytes: c.written})
}

func (c *capture) abort() {
	if c.writer != nil {
		c.writer.Abort()
		c.writer = nil
	}
}

// missing returns how many bytes the store still waits for: 0 if it has ended,
// and a negative number if the length is unknown.
func (c *capture) missing() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.writer == nil {
		return 0
	}
	return c.entry.Size - c.written
}

// drain reads up to about limit bytes, for as long as the store wants them.
func (c *capture) drain(limit int64) error {
	buffer := make([]byte, min(limit/64, 32<<10))
	for limit >= 0 && c.missing() != 0 {
		n, err := c.read(buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		limit -= int64(n)
	}
	return nil
}

func (c *capture) Close() error {
	if missing := c.missing(); missing != 0 && missing <= drainBytes && c.taken.CompareAndSwap(false, true) {
		interrupt := time.AfterFunc(drainTime, func() { _ = c.giveUp() })
		_ = c.drain(drainBytes) // a failure only means that nothing is stored
		if !interrupt.Stop() {
			return nil
		}
	}
	return c.giveUp()
}

// giveUp stops storing before it closes. net/http drains a closed body, so a Read
// under way may miss bytes and still end in io.EOF.
func (c *capture) giveUp() error {
	c.mu.Lock()
	c.abort()
	c.mu.Unlock()
	return c.body.Close()
}
