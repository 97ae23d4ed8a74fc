// Package ratelimit paces requests.
package ratelimit

import (
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/transport"
)

// Config sets up a [Layer]. A zero field means its default.
type Config struct {
	Rate        rate.Limit
	Burst       int
	MaxInFlight int
	MaxWait     time.Duration
	Identity    string
	Shared      Shared
	Observer    transport.Observer
}

// A Layer will pace requests. So far it passes them on.
type Layer struct{}

// New returns a Layer.
func New(Config) (*Layer, error) { return &Layer{}, nil }

// Wrap returns next behind the layer.
func (*Layer) Wrap(next http.RoundTripper) http.RoundTripper { return &roundTripper{link.To(next)} }

type roundTripper struct{ link.Link }

func (t *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return t.Send(req) }
