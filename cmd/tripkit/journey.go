package main

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/provenance"
	"tripkit.example/tripkit/transport"
)

// A journey follows one URL through its redirects and restarts, as the transport of its clients.
type journey struct {
	stack http.RoundTripper
	used  int // attempts, before this start
	hops  int // of this start
	// tally is the last hop's, as a Report is. A refresh of an earlier one may still be counting.
	tally *attemptTally
	// stale has the hops whose server has failed or may be failing, with the cookies that came
	// instead. It may have asked for a wait, so a restart takes those hops from the cache.
	stale map[hop][]string
}

type hop struct {
	number int // since a chain may pass one URL twice, the second time with a cookie
	url    string
}

func newJourney(stack http.RoundTripper) *journey {
	return &journey{stack: stack, stale: map[hop][]string{}}
}

// start sends req from its first hop.
func (j *journey) start(req *http.Request) (*http.Response, error) {
	j.hops = 0
	return newClient(j).Do(req)
}

func (j *journey) RoundTrip(req *http.Request) (*http.Response, error) {
	j.hops++
	j.tally = &attemptTally{isRestart: j.used > 0}
	ctx, this := j.tally.into(req.Context()), hop{j.hops, req.URL.String()}
	if cookies, ok := j.stale[this]; ok {
		resp, err := j.stack.RoundTrip(req.WithContext(cache.WithMode(ctx, cache.Offline)))
		if err == nil {
			resp.Header["Set-Cookie"] = cookies
		}
		if !errors.Is(err, cache.ErrOffline) { // else the cache has lost it
			return resp, err
		}
	}
	resp, err := j.stack.RoundTrip(req.WithContext(ctx))
	if transport.ReportOf(resp).Cache == transport.CacheStale {
		j.stale[this] = resp.Header["Set-Cookie"]
	}
	return resp, err
}

// A loner is an override that no two requests have in common. It keeps readers who were left
// behind apart on every hop, since a signed redirect leads to a URL that is new to the coalescer.
type loner string

func alone(ctx context.Context) context.Context {
	return transport.Override[loner]{}.With(ctx, loner(rand.Text()))
}

// standsIn reports whether the cache has answered in place of a failure.
func standsIn(report transport.Report) bool { return report.Reason == provenance.ReasonStaleIfError }
