package cache

import (
	"cmp"
	"crypto/sha256"
	"net/url"
	"slices"
	"strings"

	"tripkit.example/tripkit/internal/reqbody"
	"tripkit.example/tripkit/internal/rfc9111"
	"tripkit.example/tripkit/internal/secret"
	"tripkit.example/tripkit/internal/urlmatch"
)

// The hashes in this file name what users have stored, so they must never change.

// resource hashes the URL that is dialled, and a Host field that differs from it.
func (l *Layer) resource(u *url.URL, hostField string) Digest {
	host := urlmatch.Host(u.Scheme, u.Host)
	if hostField == u.Host {
		hostField = ""
	} else if hostField = urlmatch.Host(u.Scheme, hostField); hostField == host {
		hostField = ""
	}
	text := make([]byte, 0, 256)
	for _, part := range [...]string{strings.ToLower(u.Scheme), host, hostField, keyedPath(u)} {
		text = appendText(text, part)
	}
	sum := sha256.Sum256(append(text, l.keyedQuery(u.RawQuery)...))
	return Digest(sum[:])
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
