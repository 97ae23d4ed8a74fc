package rfc9111

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
)

// A Part is what a request gets of a stored body.
type Part struct {
	Status         int // the stored one, 206, 304 or 416
	Offset, Length int64
}

// PartFor applies the Range of a GET to a body of the given size (RFC 9110 §14.2).
// A malformed field, or one with several ranges, gets the whole body, as that allows.
func (r *Response) PartFor(header http.Header, size int64) Part {
	whole := Part{r.Status, 0, size}
	lines := header["Range"]
	if len(lines) != 1 || r.Status != http.StatusOK || size == 0 {
		return whole
	}
	if validator := header.Get("If-Range"); validator != "" && !r.matchesIfRange(validator) {
		return whole
	}
	unit, span, _ := strings.Cut(lines[0], "=")
	from, to, dashed := strings.Cut(strings.TrimSpace(span), "-")
	first, hasFirst := parsePosition(from)
	last, hasLast := parsePosition(to)
	switch {
	case !dashed || !strings.EqualFold(unit, "bytes"):
		return whole
	case from == "" && hasLast:
		first, last = max(size-last, 0), size-1
	case hasFirst && to == "":
		last = size - 1
	case !hasFirst || !hasLast || last < first:
		return whole
	}
	if first >= size {
		return Part{Status: http.StatusRequestedRangeNotSatisfiable}
	}
	return Part{http.StatusPartialContent, first, min(last, size-1) - first + 1}
}

// parsePosition saturates, since a range may end anywhere past the body.
func parsePosition(text string) (int64, bool) {
	n, err := strconv.ParseUint(text, 10, 63)
	return int64(n), err == nil || errors.Is(err, strconv.ErrRange) && strings.Trim(text, "0123456789") == ""
}
