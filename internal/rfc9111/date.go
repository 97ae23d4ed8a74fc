package rfc9111

import (
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

type parsedDate struct {
	text string
	time time.Time
}

// latestDate spares most parsing, since all answers of one second have the same Date.
var latestDate atomic.Pointer[parsedDate]

// dateOr returns the time in a Date field, or fallback if that is not valid.
func dateOr(text string, fallback time.Time) time.Time {
	if latest := latestDate.Load(); latest != nil && latest.text == text {
		return latest.time
	}
	if text == "" {
		return fallback
	}
	date, err := http.ParseTime(text)
	if err != nil {
		return fallback
	}
	latestDate.Store(&parsedDate{strings.Clone(text), date})
	return date
}
