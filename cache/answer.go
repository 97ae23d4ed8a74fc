package cache

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"tripkit.example/tripkit/internal/rfc9111"
	"tripkit.example/tripkit/transport"
)

// An answer is a response made from an entry. One allocation holds it and the
// reader of an inline body.
type answer struct {
	http.Response
	inline inlineBody
	saved  int64
}

type inlineBody struct{ bytes.Reader }

func (*inlineBody) Close() error { return nil }

// answerStored serves the stored entry without asking the origin.
func (x *exchange) answerStored(end outcome, reason string, now time.Time) *http.Response {
	a := x.answer(x.stored, now, nil, 0)
	if a == nil {
		return nil
	}
	return x.deliver(a, end, reason)
}

func (x *exchange) deliver(a *answer, end outcome, reason string) *http.Response {
	x.reportAnswer(a, end, reason).Stored = true
	return &a.Response
}

func (x *exchange) reportAnswer(a *answer, end outcome, reason string) *transport.Report {
	report := x.report(&a.Response, end, reason, a.saved)
	report.Named, report.Inconclusive = x.caller.Named, report.Inconclusive || x.mode == Offline
	return report
}

// answer gives the request what it asked of e: all, a range or a 304. If the
// body cannot be had, it forgets the stored entry and returns nil.
func (x *exchange) answer(e *Entry, now time.Time, why *cause, originStatus int) *answer {
	part := x.partOf(e)
	a := &answer{}
	if x.method == http.MethodHead || part.Length == 0 {
		a.Body = http.NoBody
	} else if err := a.openBody(x, e, part); err != nil {
		x.stored, x.miss = nil, causeAbsent
		if x.storeFailed("read", err) {
			x.miss = causeStoreFailed
		}
		return nil
	}
	a.Header = e.response.Fields.Header(
		rfc9111.Field{Name: "Age", Value: strconv.FormatInt(int64(e.response.Age(now)/time.Second), 10)},
		rfc9111.Field{Name: cacheStatus, Value: statusOfAnswer(why, originStatus, x.policyFor(e.Status()).FreshFor(&e.response, now))},
		rfc9111.Field{Name: "X-From-Cache", Value: "1"},
	)
	a.Uncompressed = e.uncompressed
	a.setProtocol(e)
	a.describePart(e, part)
	return a
}

func (x *exchange) partOf(e *Entry) rfc9111.Part {
	switch {
	case x.method != http.MethodPost && e.response.NotModified(x.orders):
		return rfc9111.Part{Status: http.StatusNotModified}
	case x.method == http.MethodGet:
		return e.response.PartFor(x.orders, e.Size)
	}
	return rfc9111.Part{Status: e.Status(), Length: e.Size}
}

func (a *answer) openBody(x *exchange, e *Entry, part rfc9111.Part) error {
	a.saved = part.Length
	if e.Body != nil {
		a.inline.Reset(e.Body[part.Offset : part.Offset+part.Length])
		a.Body = &a.inline
		return nil
	}
	if _, damaged := x.layer.damaged.Load(e.BodyID); damaged {
		return ErrCorrupt
	}
	body, err := x.layer.store.OpenBody(x.req.Context(), e, part.Offset)
	if err == nil {
		a.Body = &storedBody{body, e.BodyID, part.Length, x.layer, x.req}
	}
	return err
}

// storedBody holds a store's reader to the length that the response declares.
type storedBody struct {
	io.ReadCloser
	id    Digest
	left  int64
	layer *Layer
	req   *http.Request
}

func (b *storedBody) Read(p []byte) (int, error) {
	if b.left == 0 {
		return 0, io.EOF
	}
	n, err := b.ReadCloser.Read(p[:min(int64(len(p)), b.left)])
	if b.left -= int64(n); err == io.EOF && b.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	if err != nil && err != io.EOF { // even ErrGone, as it is too late for a miss
		if errors.Is(err, ErrCorrupt) || errors.Is(err, ErrGone) || errors.Is(err, syscall.EIO) {
			b.layer.damaged.Store(b.id, nil)
		}
		b.layer.reportError(b.req, "read", err)
	}
	return n, err
}

func (a *answer) setProtocol(e *Entry) {
	switch {
	case e.protoMajor == 2:
		a.Proto, a.ProtoMajor = "HTTP/2.0", 2
	case e.protoMajor == 3:
		a.Proto, a.ProtoMajor = "HTTP/3.0", 3
	case e.protoMajor == 1 && e.protoMinor == 0:
		a.Proto, a.ProtoMajor = "HTTP/1.0", 1
	default:
		a.Proto, a.ProtoMajor, a.ProtoMinor = "HTTP/1.1", 1, 1
	}
}

func (a *answer) describePart(e *Entry, part rfc9111.Part) {
	setStatus(&a.Response, part.Status)
	a.ContentLength = part.Length
	switch part.Status {
	case http.StatusNotModified:
		delete(a.Header, "Content-Length")
	case http.StatusPartialContent:
		span := strconv.FormatInt(part.Offset, 10) + "-" + strconv.FormatInt(part.Offset+part.Length-1, 10)
		a.setRange(span, e.Size)
	case http.StatusRequestedRangeNotSatisfiable:
		a.setRange("*", e.Size)
	default:
		if e.Method == http.MethodHead {
			a.ContentLength = -1
			if length, err := strconv.ParseUint(a.Header.Get("Content-Length"), 10, 63); err == nil {
				a.ContentLength = int64(length)
			}
		}
	}
}

func (a *answer) setRange(span string, size int64) {
	a.Header.Set("Content-Range", "bytes "+span+"/"+strconv.FormatInt(size, 10))
	a.Header.Set("Content-Length", strconv.FormatInt(a.ContentLength, 10))
}

func setStatus(resp *http.Response, status int) {
	resp.StatusCode, resp.Status = status, "200 OK"
	if status != http.StatusOK {
		resp.Status = strconv.Itoa(status) + " " + http.StatusText(status)
	}
}
