package urllist

import (
	"errors"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"tripkit.example/tripkit/internal/canonical"
)

var (
	errEncoding  = errors.New("not UTF-8 text; save the list as UTF-8")
	errControl   = errors.New("a tab or a control character inside the URL")
	errTwoURLs   = errors.New("more than one URL; put each on a line of its own")
	errScheme    = errors.New("the URL does not begin with http:// or https://")
	errNoHost    = errors.New("the URL has no host")
	errEscape    = errors.New("the URL has a bad % escape; write a percent sign as %25")
	errMalformed = errors.New("the URL has a malformed host, port or user name")
)

// Parse reads one URL as a person would type it, and returns it ready to send: spaces
// and accents after the host are escaped, as in a browser. An error quotes no part of text.
func Parse(text string) (*url.URL, error) {
	text = strings.TrimFunc(text, isBlank)
	scheme, rest, _ := strings.Cut(text, "://")
	switch {
	case strings.ContainsRune(text, utf8.RuneError) || strings.ContainsRune(text, 0):
		return nil, errEncoding
	case !strings.EqualFold(scheme, "http") && !strings.EqualFold(scheme, "https"):
		return nil, errScheme
	case hasSecondURL(rest):
		return nil, errTwoURLs
	case strings.ContainsFunc(text, unicode.IsControl):
		return nil, errControl
	}
	// Left to url.Parse, one accent in a path would turn each %2F in it into a slash.
	if path := strings.IndexAny(rest, "/?#"); path >= 0 {
		text = strings.TrimSuffix(text, rest[path:]) + canonical.EscapeIllegal(rest[path:])
	}
	// A fragment is never sent, so a percent sign in it may well be one.
	if page, fragment, _ := strings.Cut(text, "#"); !isEscaped(fragment) {
		text = page + "#" + strings.ReplaceAll(fragment, "%", "%25")
	}
	u, err := url.Parse(text)
	if _, badEscape := errors.AsType[url.EscapeError](err); badEscape {
		return nil, errEscape
	} else if err != nil {
		return nil, errMalformed
	} else if u.Hostname() == "" {
		return nil, errNoHost
	}
	return u, nil
}

func isEscaped(text string) bool {
	_, err := url.PathUnescape(text)
	return err == nil
}

func hasSecondURL(text string) bool {
	space := strings.IndexFunc(text, isBlank)
	return space >= 0 && strings.Contains(text[space:], "://")
}

// isBlank includes the zero-width space that comes with pasted text, and the byte
// order mark that is left inside a list made by joining files.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }
