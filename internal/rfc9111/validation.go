package rfc9111

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// AddValidators makes a request conditional on r having changed (§4.3.1).
func (r *Response) AddValidators(header http.Header) {
	if r.ETag != "" {
		header["If-None-Match"] = []string{r.ETag}
	}
	if r.LastModified != "" {
		header["If-Modified-Since"] = []string{r.LastModified}
	}
}

// IsConditional reports whether a request asks for a 304 if it already has the body.
func IsConditional(header http.Header) bool {
	return len(header["If-None-Match"]) > 0 || len(header["If-Modified-Since"]) > 0
}

// NeedsOrigin reports whether a request has a precondition that a cache must
// not evaluate (§4.3.2).
func NeedsOrigin(header http.Header) bool {
	return len(header["If-Match"]) > 0 || len(header["If-Unmodified-Since"]) > 0
}

// IsOtherVersion reports whether header has another entity tag than r, by weak comparison,
// or else another date.
func (r *Response) IsOtherVersion(header http.Header) bool {
	if tag := header.Get("Etag"); tag != "" && r.ETag != "" {
		return !weakMatch(tag, r.ETag)
	}
	modified := header.Get("Last-Modified")
	return modified != "" && r.LastModified != "" && modified != r.LastModified
}

// ConfirmedBy reports whether a 304 with the header answer is about r (§4.3.4).
// asked is the header of the request that it answers.
func (r *Response) ConfirmedBy(asked, answer http.Header) bool {
	if etag := answer.Get("Etag"); etag != "" && r.ETag != "" {
		return weakMatch(etag, r.ETag)
	}
	if etags := asked["If-None-Match"]; len(etags) > 0 {
		return len(etags) == 1 && weakMatch(etags[0], r.ETag)
	}
	if modified := answer.Get("Last-Modified"); modified != "" {
		return modified == r.LastModified
	}
	return r.LastModified != "" && asked.Get("If-Modified-Since") == r.LastModified
}

// MatchesHead reports whether the 200 to a HEAD describes the body of r, which
// has the given size as it was sent, or -1 if that is unknown (§4.3.5).
func (r *Response) MatchesHead(head http.Header, size int64) bool {
	etag, modified, length := head.Get("Etag"), head.Get("Last-Modified"), head.Get("Content-Length")
	return r.Status == http.StatusOK &&
		(etag == "" || weakMatch(etag, r.ETag)) &&
		(modified == "" || modified == r.LastModified) &&
		(length == "" || size < 0 || length == strconv.FormatInt(size, 10))
}

// NotModified reports whether the caller's own conditional earns a 304 (§4.3.2).
func (r *Response) NotModified(header http.Header) bool {
	if r.Status != http.StatusOK {
		return false
	}
	if etags := header["If-None-Match"]; len(etags) > 0 {
		for etag := range members(etags...) {
			if etag == "*" || weakMatch(etag, r.ETag) {
				return true
			}
		}
		return false
	}
	dates := header["If-Modified-Since"]
	if len(dates) != 1 {
		return false
	}
	since, err := http.ParseTime(dates[0])
	if err != nil {
		return false
	}
	modified, err := http.ParseTime(r.LastModified)
	if err != nil {
		modified = r.date()
	}
	return !modified.After(since)
}

// matchesIfRange takes only a strong validator (RFC 9110 §13.1.5, §8.8.2.2).
func (r *Response) matchesIfRange(validator string) bool {
	if strings.HasPrefix(validator, `"`) {
		return validator == r.ETag
	}
	modified, err := http.ParseTime(r.LastModified)
	return err == nil && validator == r.LastModified && r.date().Sub(modified) >= time.Second
}

// weakMatch follows RFC 9110 §8.8.3.2.
func weakMatch(a, b string) bool {
	return a != "" && strings.TrimPrefix(a, "W/") == strings.TrimPrefix(b, "W/")
}
