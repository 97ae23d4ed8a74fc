package identity

import (
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"tripkit.example/tripkit/internal/secret"
)

// renewEvery keeps a client whose credentials change with each request from paying for a copy each time.
const renewEvery = 64

// A memo remembers the ID of one header, since most clients send the same credentials
// again and again. All calls of one memo must name the same class.
type memo struct {
	last   atomic.Pointer[hashed]
	misses atomic.Uint32
}

// A hashed is read when little of it is left in the CPU's caches, so it is kept in
// few pieces: itself with its first fields, and their text.
type hashed struct {
	id         ID
	configured string
	fields     []field
	space      [4]field
}

type field struct {
	name   string
	value  string // if it counts
	counts bool
}

// hash is the package's hash, from memory where it can be.
func (m *memo) hash(header http.Header, user *url.Userinfo, configured, name string, most secret.Class) ID {
	if user != nil || name != "" {
		return hash(header, user, configured, name, most)
	}
	if last := m.last.Load(); last != nil && last.configured == configured && last.standsFor(header) {
		return last.id
	}
	id := hash(header, nil, configured, "", most)
	if m.misses.Add(1)%renewEvery == 1 {
		m.remember(id, header, configured, most)
	}
	return id
}

// standsFor reports whether header has the same names, and the same values wherever they count.
func (h *hashed) standsFor(header http.Header) bool {
	for _, known := range h.fields {
		if values, present := header[known.name]; !present || known.counts && (len(values) != 1 || values[0] != known.value) {
			return false
		}
	}
	return len(header) == len(h.fields)
}

// remember copies every byte, since some servers hand out strings in a buffer that the next request
// overwrites. It passes over the rare header in which a field that counts is not one line.
func (m *memo) remember(id ID, header http.Header, configured string, most secret.Class) {
	var text strings.Builder
	text.Grow(128)
	keep := func(s string) string {
		text.WriteString(s)
		return text.String()[text.Len()-len(s):]
	}
	h := &hashed{id: id, configured: configured}
	h.fields = h.space[:0]
	for name, values := range header {
		known := field{name: keep(name), counts: counts(name, most)}
		if known.counts {
			if len(values) != 1 {
				return
			}
			known.value = keep(values[0])
		}
		h.fields = append(h.fields, known)
	}
	m.last.Store(h)
}
