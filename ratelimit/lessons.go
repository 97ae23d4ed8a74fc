package ratelimit

import (
	"cmp"
	"net/http"
	"time"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/provenance"
	"tripkit.example/tripkit/internal/pushback"
	"tripkit.example/tripkit/internal/redirect"
	"tripkit.example/tripkit/internal/urlmatch"
)

// overloadsForPause is how many 5xx answers with Retry-After in a row show that
// the host is in trouble, and not one page.
const overloadsForPause = 3

// A lesson is what one response teaches. The zero lesson stands for no response.
type lesson struct {
	answer   *http.Response // or nil
	id       identity.ID    // of the account that it is about
	accepted bool           // neither refused nor a server error
	refused  bool
	wait     time.Duration // asked for by a refusal or a server error
	explicit bool          // wait is from Retry-After
	quota    Quota
	hasQuota bool
}

// readFrom runs without a lock, since it may call the user's code or read a body.
func (l *lesson) readFrom(r *request, resp *http.Response) {
	l.id = r.client.credentials.confirm(r, resp)
	l.quota, l.hasQuota = r.client.layer.quotaOf(resp)
	if l.accepted = resp.StatusCode < http.StatusBadRequest; !l.accepted {
		l.readFailure(r, resp)
	}
	if redirect.Followed(r.http, resp) && urlmatch.Host(resp.Request.URL.Scheme, resp.Request.URL.Host) != r.host {
		l.refused, l.hasQuota = false, false // another host's word takes a run, like a server error's
	}
	if l.hasQuota {
		l.quota.Resource = cmp.Or(r.route.resource, l.quota.Resource)
		if l.refused && l.explicit && l.wait > 0 && l.quota.Remaining == 0 {
			l.quota.Reset = l.wait // Retry-After wins
		}
	}
	l.answer = resp
}

func (l *lesson) readFailure(r *request, resp *http.Response) {
	if refusal, ok := pushback.RefusalOf(r.ctx, resp); ok {
		l.refused, l.wait, l.explicit = true, refusal.Wait, refusal.RetryAfter
	} else if resp.StatusCode >= http.StatusInternalServerError {
		l.wait, l.explicit = pushback.RetryAfter(resp.Header)
	} else {
		l.accepted = true
	}
}

func (l *Layer) quotaOf(resp *http.Response) (Quota, bool) {
	if parse := l.config.ParseQuota; parse != nil {
		if quota, ok := parse(resp); ok {
			quota.Reset = min(max(quota.Reset, 50*time.Millisecond), pushback.Longest)
			return quota, quota.Remaining >= 0
		}
	}
	quota, ok := pushback.QuotaOf(resp.Header)
	return Quota(quota), ok
}

func (l *lesson) spent() bool { return l.hasQuota && l.quota.Remaining == 0 }

// A pause is one that has just begun or grown, for the observer and the fleet to hear of.
type pause struct {
	length  time.Duration
	reason  string
	partial bool // it holds for one resource only
}

// settle ends the wait for a ticket's response, and learns from it.
func (t *ticket) settle(r *request, l *lesson) (news pause) {
	g, a := t.gate, t.account
	g.mu.Lock()
	defer g.mu.Unlock()
	a.open--
	t.resource.settle(l.answer != nil)
	switch {
	case l.answer == nil:
	case l.accepted && !l.hasQuota && l.id == a.id && a.throttle == nil && a.quotas == nil:
		a.overloads = 0 // the common case, which needs no clock
	case provenance.IsStore(r.http, l.answer): // old news
	default:
		news = g.learn(*t, r, l, time.Now())
	}
	if !t.slot || l.answer == nil {
		g.release()
	} else if g.queue.occupied() {
		g.dispatch(time.Now())
	}
	return news
}

// releaseSlot is for the end of the body.
func (g *gate) releaseSlot() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.release()
}

func (g *gate) learn(t ticket, r *request, l *lesson, now time.Time) (news pause) {
	if l.id != t.account.id {
		t = g.transfer(t, r.client, g.account(l.id), now)
	}
	a := t.account
	if a.noteQuota(t, r.route, l, now) {
		news = pause{l.quota.Reset, "quota spent", l.quota.Resource != ""}
	}
	if a.overloads++; l.accepted || l.refused || l.wait == 0 {
		a.overloads = 0
	}
	switch {
	case l.accepted:
		a.noteAccepted(t.era, g.pacer.rate())
	case l.refused && l.spent() && (!l.explicit || l.quota.Resource != ""): // the quota says it all
	case l.refused:
		length := l.wait
		if !l.spent() {
			length = a.noteRefused(t.era, l.wait, g.pacer.rate(), now)
		}
		if g.pause(a, length, now) {
			news = pause{length: length, reason: "rate limit"}
		}
	case a.overloads >= overloadsForPause && g.pause(a, l.wait, now):
		news = pause{length: l.wait, reason: "server errors"}
	}
	if news.length > 0 {
		g.refuseHopeless(a, now)
	}
	return news
}

// pause reports whether it made the account's pause longer.
func (g *gate) pause(a *account, length time.Duration, now time.Time) bool {
	end := now.Add(min(length, pushback.Longest))
	if !end.After(later(a.pausedUntil, now)) {
		return false
	}
	a.pausedUntil = end
	return true
}

// transfer moves a ticket, and the waiters of the same client, to the account that
// a response has shown to be theirs.
func (g *gate) transfer(t ticket, client *roundTripper, to *account, now time.Time) ticket {
	for _, w := range t.account.waiting() {
		if w.client == client {
			g.queue.remove(w)
			g.queue.add(w, to)
		}
	}
	g.refuseHopeless(to, now)
	to.meter.count(now, 0)
	return ticket{account: to, era: min(t.era, to.era)}
}
