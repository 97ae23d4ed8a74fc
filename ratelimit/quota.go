package ratelimit

import (
	"math"
	"strings"
	"time"
)

const (
	// probePatience is how long the first request after a reset goes alone.
	probePatience = time.Second
	// answerPatience is how long requests in flight hold the last of a quota. One that
	// stalls may have been counted already.
	answerPatience = time.Minute
	// routesOfGeneral is how many routes show that a named quota is the general
	// one, on which a route not seen before most likely draws too.
	routesOfGeneral = 4
	// maxLearned bounds the routes and the resources of an account.
	maxLearned = 1024
)

// A route is what tells, before a request is sent, which quota it will draw on.
type route struct {
	resource string // from Config.Resource
	path     string
}

// prefixes returns the path up to its first and its second telling segment.
func (r route) prefixes() (short, long string) {
	for end := 0; end < len(r.path); {
		start := end + 1
		if end = start + strings.IndexByte(r.path[start:], '/'); end < start {
			end = len(r.path)
		}
		switch segment := r.path[start:end]; {
		case short != "":
			return short, r.path[:end]
		case segment != "api" && !isVersion(segment):
			short = r.path[:end]
		}
	}
	return short, short
}

func isVersion(segment string) bool {
	return len(segment) > 1 && segment[0] == 'v' && '0' <= segment[1] && segment[1] <= '9'
}

// quotas holds an account's resources, and which routes lead to which. A nil
// quotas holds nothing back.
type quotas struct {
	byName  map[string]*resource
	byRoute map[string]*resource
	general *resource // for routes not seen before; may be nil
	unknown resource  // its requests go one at a time, until an answer states no quota
	open    int       // the sum of the resources'
}

// A resource is the latest word on one quota.
type resource struct {
	owner     *quotas
	remaining int
	resetAt   time.Time
	reading   uint32 // counts changes of the two above
	open      int    // requests that wait for their response headers
	lastSent  time.Time
	routes    int
}

func (q *quotas) find(to route) *resource {
	switch {
	case q == nil:
		return nil
	case to.resource != "":
		return q.byName[to.resource]
	case len(q.byRoute) == 0:
		return q.general
	}
	short, long := to.prefixes()
	for _, prefix := range [...]string{long, short} {
		if found := q.byRoute[prefix]; found != nil {
			return found
		}
	}
	// These tend to have quotas of their own, which a spent general one would keep from being learned.
	if q.general != q.byName[""] && (strings.HasSuffix(short, "/search") || strings.HasSuffix(short, "/graphql")) {
		return &q.unknown
	}
	return q.general
}

// opensAt returns the time from which a request fits in its quota. open is the
// account's count: requests whose resource is unknown are held against all.
func (q *quotas) opensAt(to route, open int) time.Time {
	r := q.find(to)
	switch {
	case r == nil || r.remaining > r.open+open-q.open:
		return time.Time{}
	case r.remaining > 0 && r.lastSent.Add(answerPatience).Before(r.resetAt):
		return r.lastSent.Add(answerPatience)
	case r.lastSent.Before(r.resetAt) || r.open == 0:
		return r.resetAt
	}
	return r.lastSent.Add(probePatience) // only an answer can tell what the new window holds
}

func (q *quotas) spentUntil(to route) time.Time {
	if r := q.find(to); r != nil && r.remaining == 0 {
		return r.resetAt
	}
	return time.Time{}
}

func (q *quotas) anySpent(now time.Time) bool {
	return q.any(func(r *resource) bool { return r.remaining == 0 && r.resetAt.After(now) })
}

// binding reports whether any quota still holds.
func (q *quotas) binding(now time.Time) bool {
	return q.any(func(r *resource) bool { return r.resetAt.After(now) })
}

func (q *quotas) any(is func(*resource) bool) bool {
	if q != nil {
		for _, r := range q.byName {
			if is(r) {
				return true
			}
		}
	}
	return false
}

func (r *resource) send(now time.Time) (reading uint32) {
	r.open++
	r.owner.open++
	r.lastSent = now
	return r.reading
}

// settle counts a request that got no answer as spent, since it may have arrived.
func (r *resource) settle(answered bool) {
	if r == nil {
		return
	}
	r.open--
	r.owner.open--
	if !answered && r.remaining > 1 { // the last one is left, to ask the server with
		r.remaining--
	}
}

// noteQuota reports whether the lesson has just shown a quota to be spent.
func (a *account) noteQuota(t ticket, to route, l *lesson, now time.Time) bool {
	if !l.hasQuota {
		if l.accepted && t.resource != nil && !t.resource.resetAt.After(now) {
			t.resource.remaining = math.MaxInt32 // the server has stopped counting
		}
		return false
	}
	if a.quotas == nil || len(a.quotas.byName) >= maxLearned {
		a.quotas = &quotas{byName: map[string]*resource{}, byRoute: map[string]*resource{}}
		a.quotas.unknown.owner = a.quotas
	}
	r := a.quotas.learnRoute(to, l.quota.Resource)
	if r.lastSent.IsZero() { // those in flight went before it was known
		r.lastSent = now
	}
	// Answers overtake each other. One that was asked for after the last reading
	// is newer than it; of the others, only a lower count is known to be.
	newer := t.resource == r && t.reading == r.reading || l.refused && l.spent()
	if !newer && r.resetAt.After(now) && l.quota.Remaining >= r.remaining {
		return false
	}
	r.remaining, r.resetAt = l.quota.Remaining, now.Add(l.quota.Reset)
	r.reading++
	return r.remaining == 0
}

// learnRoute returns the resource of a name, and notes that the route led to it.
func (q *quotas) learnRoute(to route, name string) *resource {
	r := q.byName[name]
	if r == nil {
		r = &resource{owner: q}
		q.byName[strings.Clone(name)] = r
	}
	if name == "" {
		q.general = r
	}
	if to.resource != "" || q.find(to) == r {
		return r
	}
	if len(q.byRoute) >= maxLearned {
		clear(q.byRoute)
	}
	// The longer prefix is for exceptions, like /search/code within /search.
	prefix, long := to.prefixes()
	if q.byRoute[prefix] != nil {
		prefix = long
	} else if r.routes++; r.routes >= routesOfGeneral && q.general == nil {
		q.general = r
	}
	q.byRoute[strings.Clone(prefix)] = r
	return r
}
