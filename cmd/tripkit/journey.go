package main

import (
	"net/http"
	"slices"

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
	// down lists the hops whose server has failed, and may have asked for a wait. A restart
	// takes the stand-in for them from the cache again.
	down []hop
}

type hop struct {
	number int // since a chain may pass one URL twice, the second time with a cookie
	url    string
}

// start sends req from its first hop.
func (j *journey) start(req *http.Request) (*http.Response, error) {
	j.hops, j.tally = 0, &attemptTally{}
	return newClient(j).Do(req)
}

func (j *journey) RoundTrip(req *http.Request) (*http.Response, error) {
	j.hops++
	j.tally = &attemptTally{isRestart: j.used > 0}
	ctx, this := j.tally.into(req.Context()), hop{j.hops, req.URL.String()}
	if slices.Contains(j.down, this) {
		ctx = cache.WithMode(ctx, cache.Offline)
	}
	resp, err := j.stack.RoundTrip(req.WithContext(ctx))
	if standsIn(transport.ReportOf(resp)) {
		j.down = append(j.down, this)
	}
	return resp, err
}

// standsIn reports whether the cache has answered in place of a failure.
func standsIn(report transport.Report) bool { return report.Reason == provenance.ReasonStaleIfError }
