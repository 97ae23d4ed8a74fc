package dedupe

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"tripkit.example/tripkit/internal/redirect"
	"tripkit.example/tripkit/internal/secret"
	"tripkit.example/tripkit/transport"
)

var (
	errLeaseLost = errors.New("dedupe: the lease ran out, so another worker may fetch this page too")
	errNoVerdict = errors.New("it gave neither a verdict nor an error")
)

// A claim is one request's hold on its page, and on the page that first redirected to it.
type claim struct {
	guard       *Guard
	req         *http.Request
	owner       Owner
	pages       []Fingerprint // the first of the chain, and then this hop if it differs
	space       [2]Fingerprint
	body        watchedBody
	afterCookie bool // an earlier hop has set one

	// mu is held across calls of the Set, so that no renewal can follow a release.
	mu      sync.Mutex
	state   claimState
	renewal *time.Timer
	lapse   *time.Timer // for want of an acknowledgement
}

type claimState uint8

const (
	held     claimState = iota
	released            // an acknowledgement may still mark it
	spoiled             // released, and its body was cut
	marked
)

// claim also returns the request to use in place of req, even after an error.
func (g *Guard) claim(req *http.Request) (*claim, *http.Request, error) {
	fp, req, err := g.fingerprint(req)
	if err != nil {
		return nil, req, err
	}
	c := &claim{guard: g, req: req}
	binary.LittleEndian.PutUint64(c.owner[:8], rand.Uint64())
	binary.LittleEndian.PutUint64(c.owner[8:], rand.Uint64())
	c.pages = c.space[:0]
	if err := c.takePages(fp); err != nil {
		c.release("refused")
		return nil, req, err
	}
	c.startRenewing()
	return c, req, nil
}

func (c *claim) takePages(fp Fingerprint) error {
	if t := c.guard.trailOf(c.req, fp); t != nil {
		c.afterCookie = t.setCookie
		err := c.take(t.first, redirect.First(c.req, nil))
		if err != nil || t.first == fp || t.setCookie && len(c.req.Header["Cookie"]) > 0 {
			return err
		}
	}
	return c.take(fp, c.req)
}

// take claims the page that hop asks for.
func (c *claim) take(fp Fingerprint, hop *http.Request) error {
	ctx := c.req.Context()
	switch verdict, err := c.guard.config.Set.Claim(ctx, fp, c.owner); {
	case err != nil && ctx.Err() != nil:
		c.pages = append(c.pages, fp) // it may have been granted all the same
		return context.Cause(ctx)
	case err != nil:
		return c.failed("claim", err)
	case verdict == Done:
		return c.skip(ErrSeen, transport.EventSeen, hop)
	case verdict == Busy:
		return c.skip(ErrBusy, transport.EventBusy, hop)
	case verdict != Granted:
		return c.failed("claim", errNoVerdict)
	}
	c.pages = append(c.pages, fp)
	return nil
}

func (c *claim) skip(why error, kind transport.Kind, hop *http.Request) error {
	skipped := &SkipError{Err: why, URL: secret.URL(hop.URL), Redirected: redirect.Before(hop, nil) != nil}
	event := transport.Event{Kind: kind}
	if skipped.Redirected {
		event.Reason = "redirect"
	}
	c.guard.config.Observer.Emit(hop, event)
	return skipped
}

func (c *claim) failed(op string, err error) error {
	c.emit(transport.Event{Kind: transport.EventGuardError, Reason: op, Err: err})
	return setError(op, err)
}

func (c *claim) emit(e transport.Event) { c.guard.config.Observer.Emit(c.req, e) }

// detached is for the calls that settle a claim, which must be made even if the
// caller has gone.
func (c *claim) detached() context.Context { return context.WithoutCancel(c.req.Context()) }

func (c *claim) startRenewing() {
	if c.guard.lease > 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.renewal = time.AfterFunc(c.guard.renewEvery(), c.renew)
	}
}

// renewEvery leaves time for a second try after a failure.
func (g *Guard) renewEvery() time.Duration { return g.lease / 3 }

func (c *claim) renew() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state != held {
		return
	}
	c.renewal.Reset(c.guard.renewEvery())
	ctx, cancel := context.WithTimeout(c.detached(), c.guard.renewEvery())
	defer cancel()
	for _, fp := range c.pages {
		verdict, err := c.guard.config.Set.Claim(ctx, fp, c.owner)
		if err == nil && verdict != Granted {
			c.renewal.Stop() // the download goes on, as the other worker may fail
			err = errLeaseLost
		}
		if err != nil {
			_ = c.failed("renew", err)
		}
	}
}

// mark records the pages as done. If it cannot, it releases them.
func (c *claim) mark() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state >= spoiled {
		return nil
	}
	if err := c.guard.config.Set.Mark(c.detached(), c.pages, c.guard.config.TTL); err != nil {
		err = c.failed("mark", err)
		c.releaseLocked(released, "marking failed")
		return err
	}
	c.enter(marked)
	c.emit(transport.Event{Kind: transport.EventMarked})
	return nil
}

func (c *claim) release(reason string) { c.releaseAs(released, reason) }

func (c *claim) releaseAs(state claimState, reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.releaseLocked(state, reason)
}

// releaseLocked only emits a failure: a lease that is left behind runs out.
func (c *claim) releaseLocked(state claimState, reason string) {
	wasHeld := c.state == held
	c.enter(max(c.state, state))
	if !wasHeld || len(c.pages) == 0 {
		return
	}
	for _, fp := range c.pages {
		if err := c.guard.config.Set.Release(c.detached(), fp, c.owner); err != nil {
			_ = c.failed("release", err)
		}
	}
	c.emit(transport.Event{Kind: transport.EventReleased, Reason: reason})
}

func (c *claim) enter(state claimState) {
	c.state = state
	for _, timer := range [...]*time.Timer{c.renewal, c.lapse} {
		if timer != nil {
			timer.Stop()
		}
	}
}
