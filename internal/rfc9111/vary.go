package rfc9111

import (
	"crypto/sha256"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"tripkit.example/tripkit/internal/secret"
)

// varied is a parsed Vary field.
type varied struct {
	all      bool
	language bool
	identity bool
	names    []string // the others, less the secrets, which may rotate within an identity
}

// onlyEncoding is what most responses vary on. It has no spare capacity, so they can share it.
var onlyEncoding = []string{"Accept-Encoding"}

func (v *varied) parse(line string) {
	if v.names == nil && line == onlyEncoding[0] {
		v.names = onlyEncoding
		return
	}
	for name := range members(line) {
		name = http.CanonicalHeaderKey(name)
		class := secret.ClassifyField(name)
		v.identity = v.identity || class != secret.Public
		switch {
		case name == "*":
			v.all = true
		case name == "Accept-Language":
			v.language = true
		case !class.Secret() && !slices.Contains(v.names, name):
			v.names = append(v.names, name)
		}
	}
}

// VariesByIdentity reports whether Vary names a field that tells users apart.
func (r *Response) VariesByIdentity() bool { return r.vary.identity }

// VariesOn reports whether Vary names a field, which is no secret and not Accept-Language.
func (r *Response) VariesOn(name string) bool { return slices.Contains(r.vary.names, name) }

// A Digest stands for request fields, whose values are never stored. It is zero
// if they are all absent.
type Digest = [16]byte

// A Selector records which requests a stored response can answer (§4.1).
type Selector struct {
	Varied   Digest // the fields that Vary names, except Accept-Language
	Language Digest
	Accept   Digest
}

// SelectorOf returns the Selector of r as the answer to a request with this header.
func SelectorOf(r *Response, header http.Header) Selector {
	return Selector{digest(header, r.vary.names...), languageDigest(header), digest(header, "Accept")}
}

// A Matcher compares one request with stored responses, hashing its fields once
// rather than for each variant.
type Matcher struct {
	Header http.Header

	names           []string
	own             Selector
	knowsPreference bool
}

// Matches reports whether r, stored with the Selector s, can answer the request.
// strict keeps Accept and Accept-Language apart even if Vary does not name them.
func (m *Matcher) Matches(r *Response, s *Selector, strict bool) bool {
	if !slices.Equal(m.names, r.vary.names) {
		m.names, m.own.Varied = r.vary.names, digest(m.Header, r.vary.names...)
	}
	if r.vary.all || m.own.Varied != s.Varied {
		return false
	}
	if !strict && !r.vary.language {
		return true
	}
	if !m.knowsPreference {
		m.own.Language, m.own.Accept, m.knowsPreference = languageDigest(m.Header), digest(m.Header, "Accept"), true
	}
	if strict {
		return m.own == *s
	}
	return m.own.Language == s.Language || isFirstChoice(r.Fields.Get("Content-Language"), m.Header)
}

// digest ignores how a list is spaced and split into lines.
func digest(header http.Header, names ...string) Digest {
	var space [256]byte
	text := space[:0]
	for _, name := range names {
		if lines := header[name]; len(lines) > 0 {
			text = append(append(text, name...), ':')
			for member := range members(lines...) {
				text = append(append(text, member...), ',')
			}
			text = append(text, '\n')
		}
	}
	if len(text) == 0 {
		return Digest{}
	}
	sum := sha256.Sum256(text)
	return Digest(sum[:])
}

// languageDigest also ignores case and order, since weights give the preference
// (RFC 9110 §12.5.4).
func languageDigest(header http.Header) Digest {
	lines := header["Accept-Language"]
	if len(lines) == 0 {
		return Digest{}
	}
	var space [8]string
	ranges := space[:0]
	for member := range members(lines...) {
		ranges = append(ranges, strings.ToLower(strings.ReplaceAll(member, " ", "")))
	}
	slices.Sort(ranges)
	sum := sha256.Sum256([]byte(strings.Join(ranges, ",")))
	return Digest(sum[:])
}

// isFirstChoice reports whether a request prefers language to every other, in
// which case the origin could not have done better.
func isFirstChoice(language string, header http.Header) bool {
	var own, others float64
	for member := range members(header["Accept-Language"]...) {
		tag, parameter, weighted := strings.Cut(strings.ToLower(strings.ReplaceAll(member, " ", "")), ";q=")
		weight := 1.0
		if weighted {
			weight, _ = strconv.ParseFloat(parameter, 64)
		}
		if language != "" && strings.EqualFold(tag, language) {
			own = weight
		} else {
			others = max(others, weight)
		}
	}
	return own > others
}
