// Package retry repeats requests that failed in a way that can heal, when that
// is safe, and resumes downloads that were cut.
//
// It never goes earlier than the server asks, and a budget for each host keeps it
// from multiplying an outage. When it gives up, the caller gets the last response,
// readable, or the last error, just as without the layer.
package retry

import (
	"net/http"

	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/reqbody"
	"tripkit.example/tripkit/transport"
)

// A Layer repeats requests. The clients that it wraps share its budgets.
type Layer struct {
	config *Config
	budget budget
}

// New returns a Layer, or an error that names the invalid field.
func New(config Config) (*Layer, error) {
	resolved, err := config.resolve(defaults())
	if err != nil {
		return nil, err
	}
	return &Layer{resolved, newBudget()}, nil
}

// Wrap returns next behind the layer. Nil is [http.DefaultTransport].
func (l *Layer) Wrap(next http.RoundTripper) http.RoundTripper {
	return &roundTripper{link.To(next), l.config, l.budget}
}

type roundTripper struct {
	link.Link
	config *Config
	budget budget
}

func (t *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	if own, ok := override.From(req.Context()); ok {
		config, err := own.resolve(*t.config)
		if err != nil {
			reqbody.Close(req)
			return nil, err
		}
		t = &roundTripper{t.Link, config, t.budget}
	}
	call := call{roundTripper: t, req: req}
	resp, err := call.nextAttempt().RoundTrip(req)
	if err == nil && t.config.takesAsIs(resp) {
		t.budget.credit(req.URL)
	} else if resp, err = call.persist(resp, err); err != nil {
		return nil, err
	}
	call.makeResumable(resp)
	report := transport.Annotate(req, resp)
	report.Attempts = call.attempts
	report.Waited += call.waited
	return resp, nil
}
