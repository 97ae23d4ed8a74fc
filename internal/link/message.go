package link

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// IsEventStream reports whether a Content-Type names a stream that never ends.
func IsEventStream(contentType string) bool {
	mediaType, _, _ := strings.Cut(contentType, ";")
	mediaType = strings.TrimSpace(mediaType)
	return strings.EqualFold(mediaType, "text/event-stream") || strings.EqualFold(mediaType, "multipart/x-mixed-replace")
}

// Method returns the method of req, in which "" means GET.
func Method(req *http.Request) string {
	if req.Method == "" {
		return http.MethodGet
	}
	return req.Method
}

// IsSafe reports whether a method leaves the resource as it was (RFC 9110 §9.2.1).
// Methods that we do not know are unsafe.
func IsSafe(method string) bool {
	switch method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return true
	}
	return false
}

// CanonicalHeader returns header, or a copy if any name in it is not canonical.
// People set such names directly to control their spelling, and net/http sends them.
func CanonicalHeader(header http.Header) http.Header {
	for name := range header {
		if name != http.CanonicalHeaderKey(name) {
			canonical := make(http.Header, len(header))
			for _, name := range slices.Sorted(maps.Keys(header)) {
				key := http.CanonicalHeaderKey(name)
				canonical[key] = append(canonical[key], header[name]...)
			}
			return canonical
		}
	}
	return header
}
