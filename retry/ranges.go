package retry

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A remainder is the part of a download that has not been read yet. It copies
// what it needs from the header, which belongs to the caller.
type remainder struct {
	validator string // an entity tag, or else Last-Modified
	date      string // set if validator is Last-Modified
	encoding  string
	next      int64 // the offset of the next byte
	end       int64 // the offset after the last byte, or -1
	size      int64 // of the whole representation, or -1
}

// startAt makes r the whole body of resp, and reports whether that might be resumed.
func (r *remainder) startAt(resp *http.Response) (ok bool) {
	header := resp.Header
	if r.validator = first(header["Etag"]); r.validator == "" {
		if r.validator = first(header["Last-Modified"]); r.validator != "" {
			r.date = first(header["Date"])
		}
	}
	// Offsets into what net/http has decompressed mean nothing to the server.
	if resp.Uncompressed || r.date == "" && !strings.HasPrefix(r.validator, `"`) || first(header["Accept-Ranges"]) == "none" {
		return false
	}
	if len(resp.Trailer) > 0 { // a range would not bring it
		return false
	}
	// An answer that is compressed on the fly has no length, and its ranges count the plain bytes.
	if r.encoding = first(header["Content-Encoding"]); r.encoding != "" && resp.ContentLength < 0 {
		return false
	}
	if resp.StatusCode == http.StatusPartialContent {
		r.next, r.end, r.size, ok = contentRange(header)
		return ok
	}
	r.end, r.size = resp.ContentLength, resp.ContentLength
	return resp.StatusCode == http.StatusOK
}

func first(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return lines[0]
}

// isStrong reports whether the validator changes with every byte. A date does only
// if it was old when sent (RFC 9110 §8.8.2.2); a minute allows for two clocks.
func (r *remainder) isStrong() bool {
	if r.date == "" {
		return true
	}
	modified, modifiedErr := http.ParseTime(r.validator)
	sent, sentErr := http.ParseTime(r.date)
	return modifiedErr == nil && sentErr == nil && sent.Sub(modified) >= time.Minute
}

// request returns a copy of req that asks for the remainder (RFC 9110 §13.1.5).
func (r *remainder) request(ctx context.Context, req *http.Request) *http.Request {
	span := "bytes=" + strconv.FormatInt(r.next, 10) + "-"
	if r.end != r.size {
		span += strconv.FormatInt(r.end-1, 10)
	}
	req = req.Clone(ctx)
	if req.Header == nil {
		req.Header = http.Header{}
	}
	req.Header.Set("Range", span)
	req.Header.Set("If-Range", r.validator)
	return req
}

// continuesWith reports whether resp holds the very next bytes, and if so where
// they end. It learns the size if that was unknown.
func (r *remainder) continuesWith(resp *http.Response) (end int64, ok bool) {
	validator := resp.Header.Get("Etag")
	if r.date != "" {
		validator = resp.Header.Get("Last-Modified")
	}
	start, end, size, ok := contentRange(resp.Header)
	switch {
	case !ok, resp.StatusCode != http.StatusPartialContent, resp.Uncompressed,
		validator != r.validator, resp.Header.Get("Content-Encoding") != r.encoding,
		start != r.next, r.size >= 0 && size != r.size, r.end >= 0 && end > r.end,
		(resp.ContentLength >= 0 || r.encoding != "") && resp.ContentLength != end-start:
		return 0, false
	case r.end < 0:
		r.end, r.size = size, size
	}
	return end, r.end >= 0 // without an end, a short part would pass for the whole
}

// contentRange reads "bytes 5-9/20" as 5, 10 and 20. A size of * is -1.
func contentRange(header http.Header) (start, end, size int64, ok bool) {
	text, isBytes := strings.CutPrefix(header.Get("Content-Range"), "bytes ")
	span, sizeText, _ := strings.Cut(text, "/")
	startText, lastText, _ := strings.Cut(span, "-")
	start, end, size = offset(startText), offset(lastText)+1, offset(sizeText)
	return start, end, size, isBytes && 0 <= start && start < end && (end <= size || sizeText == "*")
}

// offset returns -1 for anything but digits.
func offset(text string) int64 {
	value, err := strconv.ParseUint(text, 10, 62)
	if err != nil {
		return -1
	}
	return int64(value)
}
