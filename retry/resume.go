package retry

import (
	"context"
	"io"
	"net/http"
	"sync"

	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/reqbody"
	"tripkit.example/tripkit/transport"
)

// makeResumable gives resp a body that survives a cut, where that may be safe.
func (c *call) makeResumable(resp *http.Response) {
	if !c.resumes || resp.Body == http.NoBody || link.Method(c.req) != http.MethodGet || reqbody.Present(c.req) {
		return
	}
	var rest remainder
	if rest.startAt(resp) {
		resp.Body = &download{via: c.roundTripper, req: c.req, rest: rest, part: resp.Body}
	}
}

// A download is a body that asks for the rest of itself when it is cut.
type download struct {
	via         *roundTripper
	req         *http.Request
	rest        remainder
	*resumption // nil until the first cut

	mu     sync.Mutex // lets Close interrupt Read
	part   io.ReadCloser
	closed bool
}

type resumption struct {
	ctx      context.Context
	cancel   context.CancelFunc
	partEnd  int64 // the offset at which the current part should end
	cutAt    int64
	attempts int   // since the last byte arrived
	err      error // set once resuming has failed
}

func (d *download) Read(p []byte) (n int, err error) {
	for {
		if d.resumption == nil {
			n, err = d.part.Read(p)
		} else {
			n, err = d.readResumed(p)
		}
		d.rest.next += int64(n)
		if err == nil || err == io.EOF {
			return n, err
		}
		if err = d.resume(err); err != nil || n > 0 {
			return n, err
		}
	}
}

// readResumed holds a part to the range that it promised.
func (d *download) readResumed(p []byte) (int, error) {
	switch {
	case d.err != nil:
		return 0, d.err
	case d.rest.next == d.rest.end:
		return 0, io.EOF
	case d.rest.next == d.partEnd:
		return 0, io.ErrUnexpectedEOF // the server sends a range in pieces
	}
	n, err := d.part.Read(p[:min(int64(len(p)), d.partEnd-d.rest.next)])
	switch {
	case d.rest.next+int64(n) == d.rest.end:
		err = io.EOF
	case err == io.EOF:
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

// resume replaces the part that ended in cut, or returns the error for the reader.
func (d *download) resume(cut error) error {
	if !d.rest.isStrong() || d.rest.next == d.rest.end || !d.begin() {
		return cut
	}
	if d.err == nil {
		d.err = d.fetchRest(cut)
	}
	return d.err
}

// begin reports false if the caller has closed the body.
func (d *download) begin() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.resumption == nil && !d.closed {
		ctx, cancel := context.WithCancel(d.req.Context())
		d.resumption = &resumption{ctx: ctx, cancel: cancel, cutAt: -1}
	}
	return !d.closed
}

// fetchRest treats the cut as a failed attempt at the remainder. Progress renews
// the attempts, so that only the budget limits a long download.
func (d *download) fetchRest(cut error) error {
	d.replacePart(http.NoBody)
	if d.rest.next > d.cutAt {
		d.cutAt, d.attempts = d.rest.next, 1
	}
	call := call{roundTripper: d.via, req: d.rest.request(d.ctx, d.req), attempts: d.attempts}
	resp, err := call.persist(nil, cut)
	d.attempts = call.attempts
	if err != nil {
		if ended := context.Cause(d.req.Context()); ended != nil {
			return ended
		}
		return abandonedError{cut}
	}
	var ok bool
	if d.partEnd, ok = d.rest.continuesWith(resp); !ok {
		_ = resp.Body.Close() // the cut is the error that matters
		call.emit(transport.EventRetryGaveUp, reasonChanged, 0, resp, cut)
		if call.stoppedShort {
			return abandonedError{cut}
		}
		return cut
	}
	d.replacePart(resp.Body)
	d.via.config.Observer.Emit(d.req, transport.Event{Kind: transport.EventResumed, Status: resp.StatusCode, Bytes: d.rest.next, Err: cut})
	return nil
}

func (d *download) replacePart(part io.ReadCloser) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.closed {
		d.part, part = part, d.part
	}
	_ = part.Close() // it is broken, or no longer wanted
}

func (d *download) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	err := d.part.Close()
	if d.resumption != nil {
		d.cancel()
	}
	return err
}
