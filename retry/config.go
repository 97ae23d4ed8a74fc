// Package retry repeats requests.
package retry

import (
	"net/http"
	"time"

	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/transport"
)

// Config sets up a [Layer]. A zero field means its default.
type Config struct {
	MaxAttempts                         int
	BaseDelay, MaxDelay, AttemptTimeout time.Duration
	MaxWait                             time.Duration
	Observer                            transport.Observer
}

// A Layer will repeat requests. So far it passes them on.
type Layer struct{}

// New returns a Layer.
func New(Config) (*Layer, error) { return &Layer{}, nil }

// Wrap returns next behind the layer.
func (*Layer) Wrap(next http.RoundTripper) http.RoundTripper { return &roundTripper{link.To(next)} }

type roundTripper struct{ link.Link }

func (t *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) { return t.Send(req) }
