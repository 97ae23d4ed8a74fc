package identity

import (
	"net/http"
	"net/url"
	"slices"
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

type hashed struct {
	id         ID
	configured string
	fields     []field
}

type field struct {
	name   string
	counts bool
	values []string // if it counts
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
		m.last.Store(&hashed{id, configured, fieldsOf(header, most)})
	}
	return id
}

// standsFor reports whether header has the same names, and the same values wherever they count.
func (h *hashed) standsFor(header http.Header) bool {
	if len(header) != len(h.fields) {
		return false
	}
	for i := range h.fields {
		known := &h.fields[i]
		if values, present := header[known.name]; !present || known.counts && !slices.Equal(values, known.values) {
			return false
		}
	}
	return true
}

// fieldsOf copies every byte, since some servers hand out strings in a buffer that the next request overwrites.
func fieldsOf(header http.Header, most secret.Class) []field {
	fields := make([]field, 0, len(header))
	for name, values := range header {
		known := field{name: strings.Clone(name), counts: counts(name, most)}
		if known.counts {
			for _, value := range values {
				known.values = append(known.values, strings.Clone(value))
			}
		}
		fields = append(fields, known)
	}
	return fields
}
