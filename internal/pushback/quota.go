package pushback

import (
	"cmp"
	"math"
	"net/http"
	"strings"
	"time"
)

// A Quota is what a response says is left of an allowance.
type Quota struct {
	Resource  string // "" if the server names none
	Remaining int
	Reset     time.Duration // from now; above 0 and at most Longest
}

// dialects lists the header pairs in use, in canonical spelling. The first reset
// that is present counts.
var dialects = [...]struct {
	remaining string
	resets    []string
}{
	{"X-Ratelimit-Remaining", []string{"X-Ratelimit-Reset-After", "X-Ratelimit-Reset"}},        // GitHub, Discord, Reddit
	{"X-Rate-Limit-Remaining", []string{"X-Rate-Limit-Reset"}},                                 // X
	{"Ratelimit-Remaining", []string{"Ratelimit-Reset"}},                                       // IETF draft 06
	{"X-Ratelimit-Remaining-Requests", []string{"X-Ratelimit-Reset-Requests"}},                 // OpenAI
	{"Anthropic-Ratelimit-Requests-Remaining", []string{"Anthropic-Ratelimit-Requests-Reset"}}, // Anthropic
}

// QuotaOf returns the tightest quota that header states in full.
func QuotaOf(header http.Header) (Quota, bool) {
	var found tightest
	for i := range dialects {
		if remaining := header[dialects[i].remaining]; remaining != nil {
			found.consider(strings.Join(remaining, ","), firstOf(header, dialects[i].resets...), header)
		}
	}
	for _, line := range header["Ratelimit"] {
		found.considerStructured(line, header)
	}
	if !found.ok || isReplay(header) {
		return Quota{}, false
	}
	found.Resource = firstOf(header, "X-Ratelimit-Resource", "X-Ratelimit-Bucket")
	return found.Quota, true
}

// isReplay reports whether a cache on the way has kept the header, whose quota is then
// that of another time and client. A slow answer can have a small Age too.
func isReplay(header http.Header) bool {
	age, _ := number(header.Get("Age"))
	return age > 5
}

func firstOf(header http.Header, names ...string) string {
	for _, name := range names {
		if lines := header[name]; len(lines) > 0 {
			return strings.Join(lines, ",")
		}
	}
	return ""
}

type tightest struct {
	Quota
	ok bool
}

func (t *tightest) consider(remainingText, resetText string, header http.Header) {
	remaining, known := lowestCount(remainingText)
	reset, timed := readSpan(resetText, header)
	if !known || !timed || reset.length > horizon {
		return
	}
	wait := withMargin(reset)
	if !t.ok || remaining < t.Remaining || remaining == t.Remaining && wait > t.Reset {
		t.Remaining, t.Reset, t.ok = remaining, wait, true
	}
}

// considerStructured reads the RateLimit field of the IETF drafts: the dictionary
// `limit=10, remaining=1, reset=7`, or a list of policies like `"day";r=50;t=30`.
func (t *tightest) considerStructured(line string, header http.Header) {
	t.consider(parameter(line, ",", "remaining"), parameter(line, ",", "reset"), header)
	for policy := range strings.SplitSeq(line, ",") {
		remaining := cmp.Or(parameter(policy, ";", "r"), parameter(policy, ";", "a"))
		t.consider(remaining, cmp.Or(parameter(policy, ";", "t"), parameter(policy, ";", "w")), header)
	}
}

func parameter(list, separator, name string) string {
	for member := range strings.SplitSeq(list, separator) {
		if key, value, _ := strings.Cut(member, "="); strings.TrimSpace(key) == name {
			return value
		}
	}
	return ""
}

// lowestCount skips what is not a count, since -1 means unknown and never zero.
func lowestCount(list string) (lowest int, ok bool) {
	lowest = math.MaxInt32
	for member := range strings.SplitSeq(list, ",") {
		if count, found := number(member); found {
			lowest, ok = int(min(count, float64(lowest))), true
		}
	}
	return lowest, ok
}

// withMargin allows for a server that rounds its reset down, and never returns 0.
func withMargin(reset span) time.Duration {
	margin := 50 * time.Millisecond
	if reset.instant || reset.length == 0 {
		margin = time.Second
	}
	return min(max(reset.length, 0)+margin, Longest)
}
