package rfc9111

import (
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"
)

// A Field is one header line.
type Field struct{ Name, Value string }

// Fields is a stored header. Lines of one name are adjacent. A flat list is
// quicker to decode and to copy than a map.
type Fields []Field

// Get returns the first line of a name, or "".
func (f Fields) Get(name string) string {
	for i := range f {
		if f[i].Name == name {
			return f[i].Value
		}
	}
	return ""
}

// Header returns a copy of f with the extra lines, each of another name, added at the end.
func (f Fields) Header(extra ...Field) http.Header {
	header := make(http.Header, len(f)+len(extra))
	values := make([]string, len(f)+len(extra))
	first := 0
	for i := range f {
		values[i] = f[i].Value
		if i+1 == len(f) || f[i+1].Name != f[i].Name {
			header[f[i].Name] = values[first : i+1 : i+1]
			first = i + 1
		}
	}
	for _, field := range extra {
		values[first] = field.Value
		names := len(header)
		if header[field.Name] = values[first : first+1 : first+1]; len(header) == names { // f has that name too
			header[field.Name] = append(f.linesOf(field.Name), field.Value)
		}
		first++
	}
	return header
}

func (f Fields) linesOf(name string) (lines []string) {
	for _, field := range f {
		if field.Name == name {
			lines = append(lines, field.Value)
		}
	}
	return lines
}

// StoredFields returns the lines of a header that a cache keeps (§3.1), with
// a Date if there was none (RFC 9110 §6.6.1).
func StoredFields(header http.Header, received time.Time) Fields {
	fields := make(Fields, 0, len(header)+1)
	for name, values := range header {
		if name = http.CanonicalHeaderKey(name); !neverStored(name) {
			for _, value := range values {
				fields = append(fields, Field{name, value})
			}
		}
	}
	for name := range members(header["Connection"]...) {
		fields = fields.without(name)
	}
	if len(header["Date"]) == 0 {
		fields = append(fields, Field{"Date", received.UTC().Format(http.TimeFormat)})
	}
	return fields
}

func neverStored(name string) bool {
	switch name {
	case "Connection", "Keep-Alive", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
		"Proxy-Authenticate", "Proxy-Authentication-Info", "Proxy-Authorization":
		return true // hop by hop
	case "Set-Cookie":
		return true // a replay would rewind the caller's jar, and it is a secret
	case "Age", "X-From-Cache":
		return true // made anew for each answer
	}
	return false
}

// Updated returns f with the lines of a 304 or a HEAD in place of its own (§3.2).
func (f Fields) Updated(news Fields) Fields {
	merged := make(Fields, 0, len(f)+len(news))
	for _, old := range f {
		if describesBytes(old.Name) || !slices.ContainsFunc(news, func(n Field) bool { return n.Name == old.Name }) {
			merged = append(merged, old)
		}
	}
	for _, field := range news {
		if !describesBytes(field.Name) {
			merged = append(merged, field)
		}
	}
	return merged
}

// describesBytes names the fields that must go on matching the stored body.
func describesBytes(name string) bool {
	return name == "Content-Length" || name == "Content-Encoding" || name == "Content-Range"
}

// without removes the lines of a name, in place.
func (f Fields) without(name string) Fields {
	return slices.DeleteFunc(f, func(field Field) bool { return strings.EqualFold(field.Name, name) })
}

// members yields the members of a comma-separated list that may span several
// lines. A comma inside quotes separates nothing (RFC 9110 §5.6.1).
func members(lines ...string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, line := range lines {
			for line != "" {
				var member string
				if member, line = cutMember(line); member != "" && !yield(member) {
					return
				}
			}
		}
	}
}

func cutMember(list string) (member, rest string) {
	if !strings.Contains(list, ",") {
		return strings.TrimSpace(list), ""
	}
	quoted := false
	for i := 0; i < len(list); i++ {
		switch c := list[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && quoted:
			i++
		case c == ',' && !quoted:
			return strings.TrimSpace(list[:i]), list[i+1:]
		}
	}
	if first, after, found := strings.Cut(list, ","); found && quoted {
		return strings.TrimSpace(first), after // a stray quote must not hide a no-store
	}
	return strings.TrimSpace(list), ""
}
