// Package pushback reads what a server says about slowing down: Retry-After,
// quota headers, and refusals that are rate limits.
package pushback

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Longest is the longest wait that a server can ask for.
const Longest = 24 * time.Hour

// horizon is how far from now a number may lie and still pass for a Unix time.
const horizon = 400 * 24 * time.Hour

// RetryAfter returns the wait that header asks for (RFC 9110 §10.2.3), between
// 0 and [Longest]. Of several values it takes the longest.
func RetryAfter(header http.Header) (wait time.Duration, ok bool) {
	if millis, ok := number(header.Get("Retry-After-Ms")); ok {
		return min(Seconds(millis/1000), Longest), true
	}
	for _, line := range header["Retry-After"] {
		if span, found := readSpan(line, header); found {
			wait, ok = max(wait, span.length), true
		}
	}
	return min(wait, Longest), ok
}

// A span is the time from a response until some moment.
type span struct {
	length  time.Duration // negative if the moment has passed
	instant bool          // the server named the moment, not the length
}

// readSpan reads a date, a Unix time, seconds or a Go duration. A list, which
// proxies make of repeated lines, gives its longest member.
func readSpan(text string, header http.Header) (longest span, ok bool) {
	if longest, ok = readOneSpan(text, header); ok || !strings.Contains(text, ",") {
		return longest, ok
	}
	first, _, _ := strings.Cut(text, ",")
	if _, err := strconv.ParseFloat(strings.TrimSpace(first), 64); err != nil {
		return span{}, false // the pieces of a broken date are no list
	}
	for member := range strings.SplitSeq(text, ",") {
		if next, found := readOneSpan(member, header); found && (!ok || next.length > longest.length) {
			longest, ok = next, true
		}
	}
	return longest, ok
}

func readOneSpan(text string, header http.Header) (span, bool) {
	text = strings.TrimSpace(text)
	if value, ok := number(text); ok {
		return numericSpan(value, header), true
	}
	if length, err := time.ParseDuration(text); err == nil {
		return span{length: length}, length >= 0
	}
	if moment, ok := date(text); ok {
		return span{moment.Sub(serverNow(header)), true}, true
	}
	return span{}, false
}

// numericSpan tells a Unix time, in seconds or milliseconds, from a length by its size.
func numericSpan(value float64, header http.Header) span {
	if value > horizon.Seconds() {
		now := float64(serverNow(header).UnixMilli()) / 1000
		for _, ahead := range [...]float64{value - now, value/1000 - now} {
			if math.Abs(ahead) <= horizon.Seconds() {
				return span{Seconds(ahead), true}
			}
		}
	}
	return span{length: Seconds(value)}
}

// serverNow prefers the server's clock, so that skew cancels out.
func serverNow(header http.Header) time.Time {
	if now, ok := date(header.Get("Date")); ok {
		return now
	}
	return time.Now()
}

func date(text string) (time.Time, bool) {
	if text == "" {
		return time.Time{}, false
	}
	for _, layout := range [...]string{http.TimeFormat, time.RFC3339, time.RFC1123Z, time.RFC1123, time.RFC850, time.ANSIC} {
		if moment, err := time.Parse(layout, text); err == nil {
			return moment, true
		}
	}
	return time.Time{}, false
}

// number reads digits with an optional fraction, which rules out signs, NaN and
// Inf. One too large for a float saturates.
func number(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	if text == "" || strings.Trim(text, "0123456789.") != "" || strings.ContainsAny(text, "eExX_") {
		return 0, false
	}
	value, err := strconv.ParseFloat(text, 64)
	return min(value, math.MaxFloat64), err == nil || math.IsInf(value, 1)
}

// Seconds converts to a Duration. It rounds up, and stops at a century rather
// than wrap around.
func Seconds(seconds float64) time.Duration {
	const century = 100 * 365 * 24 * time.Hour
	// The small term keeps the float's own error from adding a nanosecond.
	return time.Duration(math.Ceil(min(seconds*1e9, float64(century)) - 1e-3))
}
