// Package rfc9111 makes the decisions of an HTTP cache. It does no I/O, and time
// is an argument. A section number with no RFC beside it is from RFC 9111.
package rfc9111

import (
	"net/http"
	"time"
)

// A Response is what a cache knows of a stored response.
type Response struct {
	Status     int
	Fields     Fields
	Received   time.Time
	InitialAge time.Duration // its age when it was received

	// The rest is read from Fields once, by Describe.
	Directives
	ETag, LastModified string
	vary               varied
	expires            Seconds       // Expires less Date
	unchangedFor       time.Duration // Date less Last-Modified
}

// Describe reads the fields of a response.
func Describe(status int, fields Fields, received time.Time, initialAge time.Duration) Response {
	r := Response{Status: status, Fields: fields, Received: received, InitialAge: initialAge}
	for _, field := range fields {
		switch field.Name {
		case "Cache-Control":
			r.parse(field.Value)
		case "Vary":
			r.vary.parse(field.Value)
		case "Content-Encoding":
			// Servers forget to say so, and a caller who did not ask could not read it.
			r.vary.parse("Accept-Encoding")
		case "Expires":
			r.expires.Set = true
		}
	}
	r.ETag, r.LastModified = fields.Get("Etag"), fields.Get("Last-Modified")
	switch {
	case r.MaxAge.Set: // spares parsing dates that would not be used
	case r.expires.Set:
		if expires, err := http.ParseTime(fields.Get("Expires")); err == nil { // else expired (§5.3)
			r.expires.Value = min(max(expires.Sub(r.date()), 0), forever)
		}
	case r.LastModified != "":
		if modified, err := http.ParseTime(r.LastModified); err == nil {
			r.unchangedFor = max(r.date().Sub(modified), 0)
		}
	}
	return r
}

// HasValidator reports whether the origin can be asked if r has changed.
func (r *Response) HasValidator() bool { return r.ETag != "" || r.LastModified != "" }

func (r *Response) date() time.Time { return dateOr(r.Fields.Get("Date"), r.Received) }

// InitialAge returns the age of a response on arrival (§4.2.3). It allows for
// Date having only whole seconds.
func InitialAge(header http.Header, sent, received time.Time) time.Duration {
	var stated time.Duration
	for first := range members(header["Age"]...) { // §5.1
		stated = parseSeconds(first)
		break
	}
	apparent := max(received.Sub(dateOr(header.Get("Date"), received)), 0) - time.Second
	return min(max(apparent, stated+received.Sub(sent), 0), forever)
}
