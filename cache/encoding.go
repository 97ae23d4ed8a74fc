package cache

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"time"

	"tripkit.example/tripkit/internal/rfc9111"
)

// entryFormat is the version of the encoding below. Every version must keep the
// checksum and the version where they are, so that damage and novelty stay distinct.
const entryFormat = 1

const checksumSize = 4

// Encode appends the metadata of e to dst, under a format version and a checksum.
// The body is not included.
func (e *Entry) Encode(dst []byte) []byte {
	start := len(dst)
	dst = append(dst, 0, 0, 0, 0, entryFormat)
	for _, digest := range e.digests() {
		dst = append(dst, digest...)
	}
	var uncompressed int64
	if e.uncompressed {
		uncompressed = 1
	}
	r := &e.response
	for _, n := range [...]int64{
		e.Size, int64(r.Status), r.Received.UnixNano(), int64(r.InitialAge),
		int64(e.protoMajor), int64(e.protoMinor), uncompressed, int64(len(r.Fields)),
	} {
		dst = binary.AppendVarint(dst, n)
	}
	dst = appendText(appendText(dst, e.Method), e.URL)
	for _, field := range r.Fields {
		dst = appendText(appendText(dst, field.Name), field.Value)
	}
	binary.LittleEndian.PutUint32(dst[start:], crc32.ChecksumIEEE(dst[start+checksumSize:]))
	return dst
}

// DecodeEntry reverses [Entry.Encode], and keeps no reference to data. Its error
// is [ErrCorrupt] or [ErrNewerFormat].
func DecodeEntry(data []byte) (*Entry, error) {
	if len(data) <= checksumSize || binary.LittleEndian.Uint32(data) != crc32.ChecksumIEEE(data[checksumSize:]) {
		return nil, ErrCorrupt
	}
	if version := data[checksumSize]; version > entryFormat {
		return nil, fmt.Errorf("%w (entry format %d)", ErrNewerFormat, version)
	}
	// All texts are cut from one copy.
	d := decoder{data: data, text: string(data), at: checksumSize + 1}
	e := &Entry{}
	for _, digest := range e.digests() {
		copy(digest, d.take(int64(len(digest))))
	}
	e.Size = d.number()
	status, received, initialAge := int(d.number()), time.Unix(0, d.number()), time.Duration(d.number())
	e.protoMajor, e.protoMinor, e.uncompressed = uint8(d.number()), uint8(d.number()), d.number() != 0
	count := d.number()
	if count < 0 || count > int64(len(data)) {
		return nil, ErrCorrupt
	}
	e.Method, e.URL = d.take(d.number()), d.take(d.number())
	fields := make(rfc9111.Fields, count)
	for i := range fields {
		fields[i] = rfc9111.Field{Name: d.take(d.number()), Value: d.take(d.number())}
	}
	if d.failed || d.at != len(data) {
		return nil, ErrCorrupt
	}
	e.response = rfc9111.Describe(status, fields, received, initialAge)
	return e, nil
}

func (e *Entry) digests() [7][]byte {
	return [...][]byte{
		e.Key.Resource[:], e.Key.Scope[:], e.Variant[:], e.BodyID[:],
		e.selector.Varied[:], e.selector.Language[:], e.selector.Accept[:],
	}
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendVarint(dst, int64(len(text))), text...)
}

type decoder struct {
	data   []byte
	text   string // the same bytes
	at     int
	failed bool
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.data[d.at:])
	if size <= 0 {
		d.failed = true
		return 0
	}
	d.at += size
	return n
}

func (d *decoder) take(n int64) string {
	if n < 0 || n > int64(len(d.text)-d.at) {
		d.failed = true
		return ""
	}
	d.at += int(n)
	return d.text[d.at-int(n) : d.at]
}
