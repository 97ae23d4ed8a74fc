package dedupe

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// Bounds on looking for the end of a body that was closed just short of it.
const (
	maxRest     = 32 << 10
	maxRestWait = 100 * time.Millisecond
)

// A watchedBody settles a claim by the way in which it ends.
type watchedBody struct {
	claim    *claim
	source   io.ReadCloser
	length   int64 // declared, or -1
	notFound bool
	unwatch  func() bool // the caller's context

	interrupted atomic.Bool

	mu   sync.Mutex // held during a Read, which a Close may interrupt
	read int64
	end  error
}

// watch settles the claim when the final answer resp has arrived, or has failed to.
func (c *claim) watch(resp *http.Response) (*http.Response, error) {
	if c.guard.config.Acknowledge {
		c.issueReceipt(resp)
	}
	if isBodiless(c.req, resp) {
		if err := c.arrived(); err != nil {
			resp.Body.Close()
			return nil, err
		}
		return resp, nil
	}
	b := &c.body
	b.claim, b.source, b.length, b.notFound = c, resp.Body, resp.ContentLength, resp.StatusCode/100 == 4
	b.unwatch = context.AfterFunc(c.req.Context(), func() { c.release("caller left") })
	resp.Body = b
	return resp, nil
}

// Read gives the error of a failed mark in place of io.EOF.
func (b *watchedBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.end != nil {
		return 0, b.end
	}
	n, err := b.source.Read(p)
	if b.interrupted.Load() { // net/http drains a closed body, so bytes may be missing before an io.EOF
		n, err = 0, http.ErrBodyReadAfterClose
	}
	if b.read += int64(n); err != nil {
		b.end = b.settle(err)
	}
	return n, b.end
}

func (b *watchedBody) settle(err error) error {
	b.unwatch()
	if err == io.EOF && b.read < b.length {
		err = io.ErrUnexpectedEOF
	}
	if err != io.EOF {
		b.claim.releaseAs(spoiled, "body was cut")
		return err
	}
	if err := b.claim.arrived(); err != nil {
		return err
	}
	return io.EOF
}

// Close gives the error of a failed mark, if no Read has.
func (b *watchedBody) Close() (markErr error) {
	if !b.mu.TryLock() {
		b.interrupted.Store(true)
		defer b.claim.release("body was not read")
		return b.source.Close()
	}
	defer b.mu.Unlock()
	if b.end == nil {
		b.end = http.ErrBodyReadAfterClose
		b.unwatch()
		if b.restIsOfNoUse() {
			markErr = b.claim.arrived()
		} else {
			b.claim.release("body was not read")
		}
	}
	return errors.Join(markErr, b.source.Close())
}

// restIsOfNoUse reports whether the body ends after nothing more than the white space
// that a JSON decoder leaves, or the text of a 404, which few callers read.
func (b *watchedBody) restIsOfNoUse() bool {
	untouched := b.read == 0 && b.length != 0 && !b.notFound
	if untouched || b.length-b.read > maxRest {
		return false
	}
	interrupt := time.AfterFunc(maxRestWait, func() { b.source.Close() })
	defer interrupt.Stop()
	piece := make([]byte, 512)
	for limit := b.read + maxRest; b.read <= limit; {
		n, err := b.source.Read(piece)
		if !b.notFound && len(bytes.TrimSpace(piece[:n])) > 0 {
			return false
		}
		if b.read += int64(n); err != nil {
			return err == io.EOF && b.read >= b.length && interrupt.Stop()
		}
	}
	return false
}
