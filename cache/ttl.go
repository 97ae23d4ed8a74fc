package cache

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"tripkit.example/tripkit/internal/urlmatch"
)

// ttls holds the lifetimes that the user has set.
type ttls struct {
	overall  time.Duration
	rules    []TTLRule
	statuses []int
}

func newTTLs(config *Config) ttls {
	t := ttls{config.TTL, slices.Clone(config.TTLRules), slices.Clone(config.TTLStatuses)}
	if len(t.statuses) == 0 {
		t.statuses = []int{200, 203, 204, 301, 308, 404, 410}
	}
	for i := range t.rules {
		t.rules[i].Pattern = strings.TrimSpace(t.rules[i].Pattern)
	}
	return t
}

func (t *ttls) appliesTo(status int) bool { return slices.Contains(t.statuses, status) }

func (t *ttls) of(req *http.Request) time.Duration {
	if ttl, ok := ttlOverride.From(req.Context()); ok {
		return time.Duration(ttl)
	}
	if len(t.rules) == 0 {
		return t.overall
	}
	spellings := spellingsOf(req.URL)
	for _, rule := range t.rules {
		for _, text := range spellings {
			if !strings.Contains(rule.Pattern, "://") {
				text = text[len(req.URL.Scheme)+len("://"):]
			}
			if strings.Contains(rule.Pattern, "?") {
				text += "?" + req.URL.RawQuery
			}
			if urlmatch.Glob(rule.Pattern, text) {
				return rule.TTL
			}
		}
	}
	return t.overall
}

// spellingsOf returns u without its query, both as it is sent and as people type it.
func spellingsOf(u *url.URL) []string {
	origin := u.Scheme + "://" + urlmatch.Host(u.Scheme, u.Host)
	return slices.Compact([]string{origin + cmp.Or(u.EscapedPath(), "/"), origin + cmp.Or(u.Path, "/")})
}
