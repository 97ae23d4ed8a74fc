// Package canonical gives all spellings of a URL one form, by the rules of RFC 3986
// §6.2.2 and §6.2.3 and by the order of the query. Where in doubt it keeps two URLs
// apart. Seen sets store hashes of this form, so it must never change.
package canonical

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"tripkit.example/tripkit/internal/urlmatch"
)

// Rules are the user's choices. The zero Rules drop only the fragment.
type Rules struct {
	IgnoreParams []string // patterns for urlmatch.Param
	KeepFragment bool
}

// Append appends the canonical form of u, which has no userinfo.
func (r Rules) Append(dst []byte, u *url.URL) []byte {
	dst = append(append(dst, strings.ToLower(u.Scheme)...), "://"...)
	dst = append(dst, Host(u.Scheme, u.Host)...)
	if u.Opaque != "" { // net/http sends it as it is, in place of the path
		dst = append(append(dst, ' '), u.Opaque...)
	} else {
		dst = appendPath(dst, u.EscapedPath())
	}
	if u.RawQuery != "" || u.ForceQuery {
		dst = r.appendQuery(dst, u.RawQuery)
	}
	if r.KeepFragment && u.Fragment != "" {
		dst = appendNormal(append(dst, '#'), u.EscapedFragment())
	}
	return dst
}

// Host returns host in ASCII and lower case, without the default port of scheme.
func Host(scheme, host string) string {
	if !isASCII(host) {
		name, _, _ := strings.Cut(host, ":")
		if ascii, err := idna.Lookup.ToASCII(name); err == nil {
			host = ascii + host[len(name):]
		}
	}
	return urlmatch.Host(scheme, host)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// appendPath removes dot segments (RFC 3986 §5.2.4). Unlike path.Clean it keeps
// empty segments and a final slash.
func appendPath(dst []byte, path string) []byte {
	root := len(dst)
	endsInDots := false
	for segment := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		start := len(dst)
		dst = appendNormal(append(dst, '/'), segment)
		switch string(dst[start:]) {
		case "/.":
			dst, endsInDots = dst[:start], true
		case "/..":
			dst, endsInDots = dst[:root+max(bytes.LastIndexByte(dst[root:start], '/'), 0)], true
		default:
			endsInDots = false
		}
	}
	if endsInDots {
		dst = append(dst, '/')
	}
	return dst
}

// appendQuery does not use url.Values, which drops pairs that it cannot parse.
func (r Rules) appendQuery(dst []byte, query string) []byte {
	type param struct{ name, pair string }
	var space [16]param
	params := space[:0]
	for pair := range strings.SplitSeq(query, "&") {
		if !r.ignores(pair) {
			params = append(params, param{nameOf(pair), pair})
		}
	}
	// The values of one name are a list, whose order matters.
	slices.SortStableFunc(params, func(a, b param) int { return strings.Compare(a.name, b.name) })
	separator := byte('?')
	for _, p := range params {
		dst = appendNormal(append(dst, separator), p.pair)
		separator = '&'
	}
	return dst
}

// ignores spares a pair with a semicolon, after which some servers read another.
func (r Rules) ignores(pair string) bool {
	return len(r.IgnoreParams) > 0 && urlmatch.Param(r.IgnoreParams, pair) && !strings.Contains(pair, ";")
}

func nameOf(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	if plain, err := url.QueryUnescape(name); err == nil {
		return plain
	}
	return name
}
