package cache

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"net/http"
	"time"

	"tripkit.example/tripkit/internal/rfc9111"
)

// A Digest is a hash or a random name.
type Digest [16]byte

// String returns d in hexadecimal.
func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// A Resource names a URL and Host. It is their [Tag], followed by 16 bytes of SHA-256.
type Resource [20]byte

// String returns r in hexadecimal.
func (r Resource) String() string { return hex.EncodeToString(r[:]) }

// Tag returns the first four bytes of r, as a big-endian number.
func (r Resource) Tag() Tag { return Tag(binary.BigEndian.Uint32(r[:])) }

// A Tag is a quick hash of a URL. Others may share it, so it can only show what is not stored.
type Tag uint32

// A Key names the variants among which one request can choose.
type Key struct {
	Resource Resource
	Scope    Digest // the identity, and the body of a POST; zero for an anonymous GET
}

// An Entry describes a stored response. It holds no request field, only hashes of them.
type Entry struct {
	Key     Key
	Variant Digest // tells the entries of one Key apart
	BodyID  Digest // changes whenever the body is written
	Method  string
	URL     string // with secrets redacted
	Size    int64  // of the body
	// Body is the whole body, checked, if the Store had it at hand. Otherwise it is nil.
	Body []byte

	response     rfc9111.Response
	selector     rfc9111.Selector
	protoMajor   uint8
	protoMinor   uint8
	uncompressed bool // by net/http
}

// NewEntry describes resp, the answer to a GET that was sent and received at the
// given times, and gives it a new BodyID. The caller fills in Key, Variant and URL.
func NewEntry(resp *http.Response, sent, received time.Time) *Entry {
	return newEntry(resp, describe(resp, sent, received))
}

func describe(resp *http.Response, sent, received time.Time) rfc9111.Response {
	fields := rfc9111.StoredFields(resp.Header, received)
	return rfc9111.Describe(resp.StatusCode, fields, received, rfc9111.InitialAge(resp.Header, sent, received))
}

func newEntry(resp *http.Response, response rfc9111.Response) *Entry {
	e := &Entry{
		Method:       http.MethodGet,
		Size:         resp.ContentLength,
		response:     response,
		protoMajor:   uint8(resp.ProtoMajor),
		protoMinor:   uint8(resp.ProtoMinor),
		uncompressed: resp.Uncompressed,
	}
	_, _ = rand.Read(e.BodyID[:]) // never fails
	return e
}

// Status returns the stored status code.
func (e *Entry) Status() int { return e.response.Status }

// Header returns a copy of the stored header.
func (e *Entry) Header() http.Header { return e.response.Fields.Header() }

// Received returns when the origin last sent or confirmed the response.
func (e *Entry) Received() time.Time { return e.response.Received }

// WithBody returns a copy of e with the given Size and Body, which may be nil.
func (e *Entry) WithBody(size int64, body []byte) *Entry {
	clone := *e
	clone.Size, clone.Body = size, body
	return &clone
}

// SameBody reports whether e and other are the same entry, but for their metadata.
func (e *Entry) SameBody(other *Entry) bool {
	return e.BodyID == other.BodyID && e.Variant == other.Variant && e.Key == other.Key
}

// Footprint estimates the memory that e holds, Body included.
func (e *Entry) Footprint() int64 {
	const perEntry, perField = 700, 32
	n := perEntry + len(e.URL) + cap(e.Body)
	for _, field := range e.response.Fields {
		n += perField + len(field.Name) + len(field.Value)
	}
	return int64(n)
}
