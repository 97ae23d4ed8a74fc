package cache

import (
	"bytes"
	"io"
	"net/http"
	"time"

	"tripkit.example/tripkit/internal/identity"
)

// An Inheritor is a [Store] that can also read what another cache left behind.
// On a miss the Layer asks the origin whether such a response still holds, and
// only then serves and stores it.
type Inheritor interface {
	Store
	// Inherited returns the header and the whole body of the 200 that was kept for
	// a GET, or a nil header.
	Inherited(req *http.Request) (http.Header, []byte)
}

func (x *exchange) inherited() *Entry {
	if x.layer.inheritor == nil || x.method != http.MethodGet {
		return nil
	}
	header, body := x.layer.inheritor.Inherited(x.req)
	if header == nil {
		return nil
	}
	e := NewEntry(&http.Response{StatusCode: http.StatusOK, Header: header}, time.Now(), time.Now())
	// Nobody knows whose response this was. An ETag names one body, while a date
	// holds for every user's.
	if x.caller.ID != (identity.ID{}) || e.response.Private || e.response.VariesByIdentity() {
		e.response.LastModified = ""
	}
	if !e.response.HasValidator() {
		return nil
	}
	x.miss = causeInherited
	return e.WithBody(int64(len(body)), append([]byte{}, body...))
}

// adopt stores an inherited entry that the 304 in r has confirmed.
func (x *exchange) adopt(e *Entry, r *reply, watch watch) (kept bool) {
	whole := *r
	whole.Response = &http.Response{
		StatusCode: http.StatusOK, Header: e.Header(), Request: r.Request,
		ContentLength: e.Size, Body: io.NopCloser(bytes.NewReader(e.Body)),
	}
	whole.Header["Age"] = r.Header["Age"]
	kept = x.keep(&whole, watch, x.policyFor(http.StatusOK)) == ""
	_, _ = io.Copy(io.Discard, whole.Body) // reading is what stores it
	_ = whole.Body.Close()
	return kept
}
