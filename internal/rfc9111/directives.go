package rfc9111

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// forever is where seconds saturate (§1.2.2).
const forever = 1 << 31 * time.Second

// Seconds is the value of a directive that may be absent.
type Seconds struct {
	Value time.Duration
	Set   bool
}

// covers reports whether the directive is present and allows d.
func (s Seconds) covers(d time.Duration) bool { return s.Set && d <= s.Value }

// Directives is the Cache-Control of a request or a response (§5.2).
type Directives struct {
	MaxAge, SMaxAge, MaxStale, MinFresh Seconds
	StaleWhileRevalidate, StaleIfError  Seconds

	NoStore, NoCache, Private, Public bool
	MustRevalidate, ProxyRevalidate   bool
	MustUnderstand, Immutable         bool
	OnlyIfCached                      bool

	// The fields named by no-cache="…" and private="…", which then concern only those.
	noCacheFields, privateFields string
}

// RequestDirectives reads a request's Cache-Control, or else its Pragma (§5.4).
func RequestDirectives(header http.Header) (d Directives) {
	lines := header["Cache-Control"]
	d.parseLines(lines)
	if len(lines) == 0 {
		for pragma := range members(header["Pragma"]...) {
			d.NoCache = d.NoCache || strings.EqualFold(pragma, "no-cache")
		}
	}
	return d
}

// SaysNoStore reports whether a header has that directive.
func SaysNoStore(header http.Header) bool {
	var d Directives
	d.parseLines(header["Cache-Control"])
	return d.NoStore
}

// SaysPrivate reports whether a header has that directive, if only for some fields.
func SaysPrivate(header http.Header) bool {
	var d Directives
	d.parseLines(header["Cache-Control"])
	return d.Private || d.privateFields != ""
}

func (d *Directives) parseLines(lines []string) {
	for _, line := range lines {
		d.parse(line)
	}
}

func (d *Directives) parse(line string) {
	if d.set(line, "") { // as for the lone no-store of most APIs
		return
	}
	for member := range members(line) {
		if !d.set(member, "") { // most are bare and in lower case
			name, argument, _ := strings.Cut(member, "=")
			d.set(strings.ToLower(strings.TrimSpace(name)), strings.Trim(argument, `"`))
		}
	}
}

// set reports whether it knows the directive.
func (d *Directives) set(name, argument string) bool {
	switch name {
	case "max-age":
		d.MaxAge.parse(argument)
	case "s-maxage":
		d.SMaxAge.parse(argument)
	case "min-fresh":
		d.MinFresh.parse(argument)
	case "max-stale":
		if argument == "" {
			d.MaxStale = Seconds{forever, true}
		}
		d.MaxStale.parse(argument)
	case "stale-while-revalidate":
		d.StaleWhileRevalidate.parse(argument)
	case "stale-if-error":
		d.StaleIfError.parse(argument)
	case "no-cache":
		qualify(&d.NoCache, &d.noCacheFields, argument)
	case "private":
		qualify(&d.Private, &d.privateFields, argument)
	case "no-store":
		d.NoStore = true
	case "public":
		d.Public = true
	case "must-revalidate":
		d.MustRevalidate = true
	case "proxy-revalidate":
		d.ProxyRevalidate = true
	case "must-understand":
		d.MustUnderstand = true
	case "immutable":
		d.Immutable = true
	case "only-if-cached":
		d.OnlyIfCached = true
	default:
		return false
	}
	return true
}

func qualify(whole *bool, fields *string, argument string) {
	if argument == "" {
		*whole = true
	} else {
		*fields += "," + argument
	}
}

// parse keeps the first of repeated directives, and takes an invalid one as
// zero, which makes a response stale (§4.2.1).
func (s *Seconds) parse(argument string) {
	if !s.Set {
		*s = Seconds{parseSeconds(argument), true}
	}
}

// parseSeconds returns 0 for anything but digits.
func parseSeconds(text string) time.Duration {
	n, err := strconv.ParseUint(text, 10, 31)
	if errors.Is(err, strconv.ErrRange) && strings.Trim(text, "0123456789") == "" {
		return forever
	} else if err != nil {
		return 0
	}
	return time.Duration(n) * time.Second
}
