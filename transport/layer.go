// Package transport is what tripkit's layers have in common: the [Layer]
// interface and [Chain], identity, the event stream and the per-response [Report].
package transport

import (
	"errors"
	"net/http"
	"slices"

	"tripkit.example/tripkit/internal/link"
)

// A Layer adds one behaviour to a RoundTripper. It holds its own state, so one
// Layer can wrap many bases, and they then share that state.
type Layer interface {
	Wrap(next http.RoundTripper) http.RoundTripper
}

// LayerFunc makes a [Layer] of a function.
type LayerFunc func(next http.RoundTripper) http.RoundTripper

// Wrap calls f.
func (f LayerFunc) Wrap(next http.RoundTripper) http.RoundTripper { return f(next) }

// RoundTripperFunc makes an [http.RoundTripper] of a function.
type RoundTripperFunc func(*http.Request) (*http.Response, error)

// RoundTrip calls f.
func (f RoundTripperFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// ErrRefused matches every error with which a layer declines to send a request:
// a page seen before, a pause too long to wait out, a miss when offline.
// Such errors are never retried.
var ErrRefused = errors.New("request refused before it was sent")

// Chain stacks layers on base. A request meets the first layer first. A nil base
// is [http.DefaultTransport], and nil layers are skipped. CloseIdleConnections
// reaches the base even through layers that know nothing of it.
func Chain(base http.RoundTripper, outermostFirst ...Layer) http.RoundTripper {
	top := link.To(base).Next()
	for _, layer := range slices.Backward(outermostFirst) {
		if layer == nil {
			continue
		}
		next := top
		top = layer.Wrap(next)
		if _, ok := top.(interface{ CloseIdleConnections() }); !ok {
			top = foreign{top, link.To(next)}
		}
	}
	return top
}

// foreign does not embed its Link, because the layer may add credentials.
type foreign struct {
	http.RoundTripper
	link link.Link
}

func (f foreign) CloseIdleConnections()   { f.link.CloseIdleConnections() }
func (f foreign) Next() http.RoundTripper { return f.link.Next() }
