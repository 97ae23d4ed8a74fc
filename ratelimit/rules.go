package ratelimit

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"tripkit.example/tripkit/internal/urlmatch"
)

// SetRate changes [Config.Rate], also for requests that are waiting. So that a
// computed 0 cannot lift the limit by accident, that takes [rate.Inf].
func (l *Layer) SetRate(limit rate.Limit) error {
	if err := aboveZero("Rate", limit); err != nil {
		return err
	}
	l.changeRules(func(r *rules) { r.fallback.Rate = limit })
	return nil
}

// SetRule replaces the rule with the same Pattern, or else puts rule ahead of all
// others. It applies to requests that are waiting too.
func (l *Layer) SetRule(rule Rule) error {
	if err := rule.validate("Rule."); err != nil {
		return err
	}
	l.changeRules(func(r *rules) { r.set(rule) })
	return nil
}

// SetOverallRate changes [Config.OverallRate], in the way of [Layer.SetRate].
func (l *Layer) SetOverallRate(limit rate.Limit) error {
	if err := aboveZero("OverallRate", limit); err != nil {
		return err
	}
	l.overall.mu.Lock()
	defer l.overall.mu.Unlock()
	l.hasOverall.Store(limit < rate.Inf)
	l.overall.setLimits(Rule{Rate: limit, Burst: l.config.OverallBurst}, time.Now())
	return nil
}

func (l *Layer) changeRules(change func(*rules)) {
	l.changing.Lock()
	defer l.changing.Unlock()
	changed := *l.rules.Load()
	change(&changed)
	l.rules.Store(&changed)
	l.gates.Filter(func(g *gate) bool {
		g.setLimits(changed.of(g.host), time.Now())
		return true
	})
}

// rules is never changed once it is in use.
type rules struct {
	hosts    []Rule
	fallback Rule
}

func rulesOf(config Config) *rules {
	r := &rules{fallback: Rule{Rate: config.Rate, Burst: config.Burst, MaxInFlight: config.MaxInFlight}}
	for _, rule := range slices.Backward(config.Hosts) {
		r.hosts = slices.Insert(r.hosts, 0, rule.lowered())
	}
	return r
}

func (r *rules) set(rule Rule) {
	rule, r.hosts = rule.lowered(), slices.Clone(r.hosts)
	if i := slices.IndexFunc(r.hosts, func(old Rule) bool { return old.Pattern == rule.Pattern }); i >= 0 {
		r.hosts[i] = rule
	} else {
		r.hosts = slices.Insert(r.hosts, 0, rule)
	}
}

// of returns the limits of a host.
func (r *rules) of(host string) Rule {
	for _, rule := range r.hosts {
		if rule.matches(host) {
			return Rule{
				Rate:        cmp.Or(rule.Rate, r.fallback.Rate),
				Burst:       cmp.Or(rule.Burst, r.fallback.Burst),
				MaxInFlight: cmp.Or(rule.MaxInFlight, r.fallback.MaxInFlight),
			}
		}
	}
	return r.fallback
}

// matches gets a host that has lost its default port, which a pattern may spell out.
func (r Rule) matches(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if port := strings.LastIndexByte(host, ':'); port > strings.LastIndexByte(host, ']') {
		return urlmatch.Glob(r.Pattern, host) || urlmatch.Glob(r.Pattern, host[:port]) || urlmatch.Glob(r.Pattern, name)
	}
	return slices.ContainsFunc([]string{"http", "https"}, func(scheme string) bool {
		return urlmatch.Glob(urlmatch.Host(scheme, r.Pattern), host)
	}) || urlmatch.Glob(r.Pattern, name)
}

func (r Rule) lowered() Rule {
	r.Pattern = strings.ToLower(r.Pattern)
	return r
}

func (r Rule) validate(prefix string) error {
	if r.Pattern == "" || strings.ContainsAny(r.Pattern, "/@ ") {
		return fmt.Errorf(`ratelimit: %sPattern must be a host, like "*.example.com", with no scheme or path`, prefix)
	}
	return r.validateLimits(prefix)
}

func (r Rule) validateLimits(prefix string) error {
	return errors.Join(
		atLeastZero(prefix+"Rate", r.Rate),
		atLeastZero(prefix+"Burst", r.Burst),
		atLeastZero(prefix+"MaxInFlight", r.MaxInFlight),
	)
}

func aboveZero(field string, limit rate.Limit) error {
	if limit > 0 {
		return nil
	}
	return fmt.Errorf("ratelimit: %s is %v, and must be above 0; rate.Inf lifts the limit", field, limit)
}
