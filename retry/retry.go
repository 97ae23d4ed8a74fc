// Package retry repeats requests that failed in a way that can heal, when that
// is safe, and resumes downloads that were cut.
//
// It never goes earlier than the server asks, and a budget for each host keeps it
// from multiplying an outage. When it gives up, the caller gets the last response,
// readable, or the last error, just as without the layer.
package retry

import (
	"context"
	"net/http"
	"slices"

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
	return newRoundTripper(link.To(next), l.config, l.budget)
}

type roundTripper struct {
	link.Link
	config *Config
	budget budget

	// What most requests need of config, so that they read nothing else of it.
	takesAsIs bool // a status below 400 needs no verdict
	resumes   bool
	timed     bool
}

func newRoundTripper(below link.Link, config *Config, budget budget) *roundTripper {
	belowErrors := func(status int) bool { return status < http.StatusBadRequest }
	return &roundTripper{
		Link: below, config: config, budget: budget,
		takesAsIs: config.Decide == nil && !slices.ContainsFunc(config.Statuses, belowErrors),
		resumes:   !config.NoResume && config.MaxAttempts > 1,
		timed:     config.AttemptTimeout > 0,
	}
}

// under returns t, or a copy with the settings that ctx overrides.
func (t *roundTripper) under(ctx context.Context) (*roundTripper, error) {
	own, ok := override.From(ctx)
	if !ok {
		return t, nil
	}
	config, err := own.resolve(*t.config)
	if err != nil {
		return nil, err
	}
	return newRoundTripper(t.Link, config, t.budget), nil
}

func (t *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	t, err := t.under(req.Context())
	if err != nil {
		reqbody.Close(req)
		return nil, err
	}
	call := call{roundTripper: t, req: req}
	resp, err := call.nextAttempt().RoundTrip(req)
	if err == nil && t.takesAsIs && resp.StatusCode < http.StatusBadRequest {
		t.budget.credit(req.URL)
	} else if resp, err = call.persist(resp, err); err != nil {
		return nil, err
	}
	call.makeResumable(resp)
	report := transport.Annotate(req, resp)
	report.Attempts, report.GaveUp = call.attempts, report.GaveUp || call.stoppedShort
	report.Waited += call.waited
	return resp, nil
}
