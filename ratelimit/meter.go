package ratelimit

import "time"

const (
	// A meter looks back one to two times meterSpan, or as far as it takes to see
	// meterSample requests.
	meterSpan   = 2 * time.Second
	meterSample = 8
)

// A meter counts an account's latest run of requests, so that a refusal can be
// set against the rate that drew it.
type meter struct {
	latest time.Time
	// The run is in two parts, and the older is dropped when the newer is long enough.
	olderSent, newerSent     int32
	olderLength, newerLength time.Duration
}

// count notes a request. interval is the spacing that the layer has imposed: a gap
// well beyond it means that the caller rested, and starts a new run.
func (m *meter) count(now time.Time, interval time.Duration) {
	gap := max(now.Sub(m.latest), 0)
	if m.newerSent == 0 || gap > max(time.Second, 2*interval) {
		*m = meter{}
	} else if m.newerLength += gap; m.newerLength >= meterSpan && m.newerSent >= meterSample {
		*m = meter{olderSent: m.newerSent, olderLength: m.newerLength}
	}
	m.latest = now
	m.newerSent++
}

// run returns the number of requests, and the time from the first to the latest.
func (m *meter) run() (sent int, length time.Duration) {
	return int(m.olderSent + m.newerSent), m.olderLength + m.newerLength
}
