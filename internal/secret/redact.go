package secret

import (
	"iter"
	"net/url"
	"regexp"
	"strings"
)

// Mask stands in for a secret.
const Mask = "REDACTED"

// URL returns u without its userinfo, fragment and secret parameter values.
func URL(u *url.URL) string {
	if u == nil {
		return ""
	}
	return RawURL(u.String())
}

// RawURL is URL for text that may not parse.
func RawURL(raw string) string {
	raw, _, _ = strings.Cut(raw, "#")
	raw = maskUserinfo(raw)
	start := strings.IndexAny(raw, "?;")
	if start < 0 {
		return raw
	}
	var out strings.Builder
	out.Grow(len(raw))
	out.WriteString(raw[:start])
	for rest := raw[start:]; rest != ""; {
		end := 1 + strings.IndexAny(rest[1:], "?;&")
		if end == 0 {
			end = len(rest)
		}
		if name, value, _ := strings.Cut(rest[1:end], "="); value != "" && isSecretParam(name, value) {
			out.WriteString(rest[:1+len(name)] + "=" + Mask)
			// The secret itself may hold a semicolon or a question mark.
			if end = 1 + strings.IndexByte(rest[1:], '&'); end == 0 {
				break
			}
		} else {
			out.WriteString(rest[:end])
		}
		rest = rest[end:]
	}
	return out.String()
}

// maskUserinfo hides the name as well as the password: tokens are sent as either.
func maskUserinfo(raw string) string {
	start := 0
	if i := strings.Index(raw, "//"); i >= 0 {
		start = i + len("//")
	}
	authority := raw[start:]
	if end := strings.IndexAny(authority, "/?"); end >= 0 {
		authority = authority[:end]
	}
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		return raw[:start] + Mask + raw[start+at:]
	}
	return raw
}

func isSecretParam(name, value string) bool {
	if Classify(unescape(name)).Secret() {
		return true
	}
	if nested := unescape(value); nested != value && strings.Contains(nested, "/") {
		nested, _, _ = strings.Cut(nested, "#")
		return hasPlainSecret(nested)
	}
	return strings.Contains(value, "//") && maskUserinfo(value) != value
}

// hasPlainSecret looks one level into a URL that travels as a parameter.
func hasPlainSecret(nested string) bool {
	if strings.Contains(nested, "//") && maskUserinfo(nested) != nested {
		return true
	}
	_, query, _ := strings.Cut(nested, "?")
	for range Params(query) {
		return true
	}
	return false
}

// Params yields the secret parameters of a query, with their names unescaped.
func Params(rawQuery string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for param := range strings.SplitSeq(rawQuery, "&") {
			name, value, _ := strings.Cut(param, "=")
			if name = unescape(name); value != "" && Classify(name).Secret() && !yield(name, value) {
				return
			}
		}
	}
}

// Repeats reports whether a URL holds a secret parameter of rawQuery, also within a parameter of its own.
// A value that is too long to match by chance counts without its name.
func Repeats(rawURL, rawQuery string) bool {
	const tooLongForChance = 8
	for name, value := range Params(rawQuery) {
		var label string
		if len(value) < tooLongForChance {
			label = name + "="
		}
		for _, text := range [...]string{rawURL, unescape(rawURL), unescape(unescape(rawURL))} {
			if strings.Contains(text, label+value) || strings.Contains(text, label+unescape(value)) {
				return true
			}
		}
	}
	return false
}

func unescape(s string) string {
	if plain, err := url.QueryUnescape(s); err == nil {
		return plain
	}
	return s
}

var (
	urlInText   = regexp.MustCompile(`[A-Za-z][A-Za-z0-9+.-]*://[^\s"]+`)
	paramInText = regexp.MustCompile(`[?&][^\s"?&#=]+=[^\s"&#]+`)
)

// Text redacts every URL in a message.
func Text(message string) string {
	// A URL may be relative, or hold spaces.
	message = paramInText.ReplaceAllStringFunc(message, func(param string) string { return param[:1] + RawURL("?" + param[1:])[1:] })
	return urlInText.ReplaceAllStringFunc(message, RawURL)
}

// Error returns err with the URLs in its message redacted. It still matches
// whatever err matches, and keeps its Timeout.
func Error(err error) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	if clean := Text(message); clean != message {
		return &redactedError{clean, err}
	}
	return err
}

type redactedError struct {
	message string
	cause   error
}

func (e *redactedError) Error() string { return e.message }
func (e *redactedError) Unwrap() error { return e.cause }

func (e *redactedError) Timeout() bool {
	cause, ok := e.cause.(interface{ Timeout() bool })
	return ok && cause.Timeout()
}
