package tripkit

import (
	"context"
	"net/http"
	"sync/atomic"

	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/redirect"
)

// A Kit ends up in one chain twice when it wraps, say, an oauth2 client on a transport that it
// already wraps. A second pass would multiply the attempts, and have a request wait for the slot
// and the claim that it holds itself. So a request is marked as it leaves the Kit, and goes
// straight through when it meets it again.
type nesting struct{ wraps atomic.Int64 }

func (n *nesting) isPossible() bool { return n.wraps.Load() > 1 }

// wrap returns what layers builds on base, between an entrance and an exit.
func (n *nesting) wrap(base http.RoundTripper, layers func(http.RoundTripper) http.RoundTripper) http.RoundTripper {
	n.wraps.Add(1)
	below := link.To(base)
	bottom := below.Next()
	if _, plain := bottom.(*http.Transport); !plain {
		bottom = &exit{below, n}
	}
	return &entrance{link.To(layers(bottom)), n, below}
}

// A mark is on a request until it is back, whatever is added to its query and wherever it is
// redirected. Others that share its context, such as a request for a token, are new ones.
type mark struct {
	context.Context
	nesting *nesting
	req     *http.Request
	back    atomic.Bool
}

func (m *mark) Value(key any) any {
	if key == m.nesting {
		return m
	}
	return m.Context.Value(key)
}

// BeneathOverlay implements link.Overlay.
func (m *mark) BeneathOverlay() context.Context { return m.Context }

func (m *mark) isOn(req *http.Request) bool {
	for hop := req; hop != nil && !m.back.Load(); hop = redirect.Before(hop, m.req.Response) {
		if link.Method(hop) == link.Method(m.req) && hop.URL.Host == m.req.URL.Host && hop.URL.Path == m.req.URL.Path {
			return true
		}
	}
	return false
}

type entrance struct {
	link.Link
	nesting *nesting
	base    link.Link
}

func (e *entrance) RoundTrip(req *http.Request) (*http.Response, error) {
	if e.nesting.isPossible() {
		if m, ok := req.Context().Value(e.nesting).(*mark); ok && m.isOn(req) {
			return e.base.Send(req)
		}
	}
	return e.Send(req)
}

type exit struct {
	link.Link
	nesting *nesting
}

func (e *exit) RoundTrip(req *http.Request) (*http.Response, error) {
	if !e.nesting.isPossible() {
		return e.Send(req)
	}
	m := &mark{Context: req.Context(), nesting: e.nesting, req: req}
	defer m.back.Store(true)
	return e.Send(req.WithContext(m))
}
