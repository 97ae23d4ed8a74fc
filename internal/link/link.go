// Package link holds what the RoundTrippers of all our layers have in common.
package link

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"tripkit.example/tripkit/internal/identity"
)

// A Link is embedded in a layer's RoundTripper. It passes CloseIdleConnections
// down, and shows the layers above that this one adds no credentials.
type Link struct {
	identity.AddsNothing
	next  http.RoundTripper
	whole http.RoundTripper // next, behind a completer unless it is one of our layers
}

// To returns a Link to next. Nil is http.DefaultTransport.
func To(next http.RoundTripper) Link {
	if next == nil {
		next = http.DefaultTransport
	}
	if _, ours := next.(identity.Transparent); ours {
		return Link{next: next, whole: next}
	}
	return Link{next: next, whole: &completer{next}}
}

// Next returns the RoundTripper below.
func (l Link) Next() http.RoundTripper { return l.next }

// Send passes req down. The response always has a Request, a Header and a Body.
func (l Link) Send(req *http.Request) (*http.Response, error) { return l.whole.RoundTrip(req) }

// Below returns what Send calls.
func (l Link) Below() http.RoundTripper { return l.whole }

var errNothing = errors.New("tripkit: the base returned neither a response nor an error")

// A completer fills in what hand-written bases leave out.
type completer struct{ base http.RoundTripper }

func (c *completer) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := c.base.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp == nil {
		return nil, errNothing
	}
	resp.Request = cmp.Or(resp.Request, req)
	if resp.Header == nil {
		resp.Header = http.Header{}
	}
	if resp.Body == nil {
		resp.Body = http.NoBody
	}
	return resp, nil
}

// CloseIdleConnections is what http.Client.CloseIdleConnections looks for.
func (l Link) CloseIdleConnections() {
	(&http.Client{Transport: l.next}).CloseIdleConnections()
}

// An Overlay is a context that adds only what concerns one request, such as its Report.
type Overlay interface{ BeneathOverlay() context.Context }

// Beneath returns ctx without the overlays on top of it.
func Beneath(ctx context.Context) context.Context {
	if top, ok := ctx.(Overlay); ok {
		return Beneath(top.BeneathOverlay())
	}
	return ctx
}

// A Shortcut is a RoundTripper that can answer some requests from what it
// already has. The coalescer asks first, so a hit costs no shared fetch.
type Shortcut interface {
	// AnswerNow returns what RoundTrip would, if that takes no request to the origin.
	// Otherwise rest takes req or a clone, once and at once, without looking again.
	// req is a GET or HEAD with no body.
	AnswerNow(req *http.Request) (resp *http.Response, rest http.RoundTripper)
}

// A Cache is a RoundTripper whose deletions the coalescer above it must not undo.
type Cache interface {
	// Removals changes whenever its user may have deleted the answer to req.
	Removals(req *http.Request) uint32
}

// FindCache returns the first Cache in a chain, or nil.
func FindCache(chain http.RoundTripper) Cache {
	switch top := chain.(type) {
	case Cache:
		return top
	case interface{ Next() http.RoundTripper }:
		return FindCache(top.Next())
	}
	return nil
}
