package cache

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"net/url"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"tripkit.example/tripkit/internal/reqbody"
	"tripkit.example/tripkit/internal/rfc9111"
	"tripkit.example/tripkit/internal/secret"
	"tripkit.example/tripkit/internal/urlmatch"
)

// The hashes in this file name what users have stored, so they must never change.

// An address is the URL that is dialled, and a Host field that differs from it.
type address struct{ scheme, host, hostField, path, query string }

func (l *Layer) addressOf(u *url.URL, hostField string) address {
	host := urlmatch.Host(u.Scheme, u.Host)
	if hostField == u.Host {
		hostField = ""
	} else if hostField = urlmatch.Host(u.Scheme, hostField); hostField == host {
		hostField = ""
	}
	return address{u.Scheme, host, hostField, keyedPath(u), l.keyedQuery(u.RawQuery)}
}

// tag weighs the parts, so that equal or swapped ones do not cancel out.
func (a *address) tag() Tag {
	return Tag(xxhash.Sum64String(a.host) + 3*xxhash.Sum64String(a.path) + 5*xxhash.Sum64String(a.query))
}

// resource puts tag, which is that of a, before the hash that tells URLs apart.
func (a *address) resource(tag Tag) (r Resource) {
	text := make([]byte, 0, 256)
	for _, part := range [...]string{strings.ToLower(a.scheme), a.host, a.hostField, a.path} {
		text = appendText(text, part)
	}
	sum := sha256.Sum256(append(text, a.query...))
	binary.BigEndian.PutUint32(r[:], uint32(tag))
	copy(r[4:], sum[:])
	return r
}

func (l *Layer) resource(u *url.URL, hostField string) Resource {
	a := l.addressOf(u, hostField)
	return a.resource(a.tag())
}

func keyedPath(u *url.URL) string { return cmp.Or(u.Opaque, u.EscapedPath(), "/") }

func (l *Layer) keyedQuery(query string) string {
	if len(l.config.IgnoreParams) == 0 || query == "" {
		return query
	}
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		for range secret.Params(pair) {
			return false
		}
		return urlmatch.Param(l.config.IgnoreParams, pair)
	}), "&")
}

// addBodyToKey gives each distinct POST a scope of its own.
func (x *exchange) addBodyToKey() {
	body, req, err := reqbody.Hash(x.req)
	if x.req = req; err != nil {
		x.bypass = causeRequestBody
		return
	}
	text := slices.Concat(x.key.Scope[:], body[:])
	sum := sha256.Sum256(appendText(appendText(text, x.header.Get("Content-Type")), x.header.Get("Content-Encoding")))
	x.key.Scope = Digest(sum[:])
}

func variantOf(method string, s *rfc9111.Selector) Digest {
	var space [64]byte
	sum := sha256.Sum256(append(append(append(append(space[:0], s.Varied[:]...), s.Language[:]...), s.Accept[:]...), method...))
	return Digest(sum[:])
}

// shownURL is the URL that an Entry lists under.
func shownURL(u *url.URL) string {
	shown := *u
	shown.User, shown.Host = nil, urlmatch.Host(u.Scheme, u.Host)
	shown.Path = cmp.Or(shown.Path, "/")
	return secret.URL(&shown)
}
