package canonical

import (
	"strconv"
	"strings"
)

// The classes of character in RFC 3986 §2.
const (
	illegal = iota
	reserved
	unreserved
)

var classOf = func() (classes [256]uint8) {
	for _, c := range ":/?[]@!$&'()*+,;=" {
		classes[c] = reserved
	}
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~" {
		classes[c] = unreserved
	}
	return classes
}()

// appendNormal escapes what cannot stand in a URL, unescapes what never needs it,
// and writes escapes in upper case. Text with a stray percent sign stays as it is,
// since nobody can tell how a server reads it.
func appendNormal(dst []byte, text string) []byte {
	start, i := len(dst), 0
	for i < len(text) && classOf[text[i]] != illegal {
		i++
	}
	for dst = append(dst, text[:i]...); i < len(text); i++ {
		c, least := text[i], uint8(reserved)
		if c == '%' {
			value, err := strconv.ParseUint(text[i+1:min(i+3, len(text))], 16, 8)
			if i += 2; err != nil || i >= len(text) {
				return append(dst[:start], text...)
			}
			c, least = byte(value), unreserved
		}
		if classOf[c] >= least {
			dst = append(dst, c)
		} else {
			dst = appendEscape(dst, c)
		}
	}
	return dst
}

func appendEscape(dst []byte, c byte) []byte {
	const digits = "0123456789ABCDEF"
	return append(dst, '%', digits[c>>4], digits[c&15])
}

// EscapeIllegal escapes the bytes that cannot stand anywhere in a URL, such as
// spaces and accents, and changes nothing else.
func EscapeIllegal(text string) string {
	out := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		if classOf[c] != illegal || strings.IndexByte("%#", c) >= 0 {
			out = append(out, c)
		} else {
			out = appendEscape(out, c)
		}
	}
	return string(out)
}
