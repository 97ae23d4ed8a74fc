// Package urlmatch compares hosts, URLs and parameter names.
package urlmatch

import (
	"net/url"
	"strings"
)

// Glob reports whether all of text matches pattern, in which * stands for any
// run of characters and everything else, ? and [ too, for itself.
func Glob(pattern, text string) bool {
	head, pattern, wild := strings.Cut(pattern, "*")
	if !wild {
		return text == head
	}
	text, ok := strings.CutPrefix(text, head)
	for ok {
		var part string
		if part, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
	}
	return false
}

// Param reports whether a raw name=value pair has a name that matches a pattern.
func Param(patterns []string, pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	if plain, err := url.QueryUnescape(name); err == nil {
		name = plain
	}
	for _, pattern := range patterns {
		if Glob(pattern, name) {
			return true
		}
	}
	return false
}

// Host returns host in lower case, without the default port of scheme.
func Host(scheme, host string) string {
	if rest, cut := strings.CutSuffix(host, ":80"); cut && strings.EqualFold(scheme, "http") {
		host = rest
	} else if rest, cut := strings.CutSuffix(host, ":443"); cut && strings.EqualFold(scheme, "https") {
		host = rest
	}
	return strings.ToLower(strings.TrimSuffix(host, ":"))
}
