package dbtest

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/outage"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

// CacheRidesOut takes the cache layer on store through an outage. Errors must have name.
func CacheRidesOut(t *testing.T, store cache.Store, name string, failure Outage) {
	var version atomic.Int64
	origin := testkit.Serve(t, testkit.HTTP1, func(w http.ResponseWriter, req *http.Request) {
		if req.Method == http.MethodPut {
			version.Add(1)
		}
		w.Header().Set("Cache-Control", "max-age=3600")
		fmt.Fprint(w, version.Load())
	})
	var events testkit.Events
	layer := testkit.Must(cache.New(cache.Config{Store: store, Observer: events.Observe}))
	defer func() { Check(t, layer.Close()) }()
	client, site := layer.Wrap(origin), "http://127.0.0.1/"+failure.Name+"/"
	expect := func(path, want string) transport.CacheOutcome {
		page := testkit.Fetch(t, client, testkit.Get(t.Context(), site+path))
		testkit.Equal(t, "the version of "+path, page.Text, want)
		return transport.ReportOf(page.Response).Cache
	}
	awaitHit := func(path, want string) {
		Eventually(t, func() error {
			if outcome := expect(path, want); outcome != transport.CacheHit {
				return fmt.Errorf("%s is still a %s", path, outcome)
			}
			return nil
		})
	}
	awaitHit("kept", "0")
	awaitHit("written", "0")

	failure.Begin()
	for i := range 50 {
		expect(fmt.Sprint(i), "0")
	}
	testkit.Fetch(t, client, testkit.Request(t.Context(), http.MethodPut, site+"written", nil))
	expect("written", "1")
	checkCacheErrors(t, events.Of(transport.EventCacheError), name)

	failure.End()
	awaitHit("written", "1")
	awaitHit("kept", "0")
}

func checkCacheErrors(t *testing.T, events []transport.Event, name string) {
	timeouts := 0
	for _, event := range events {
		Names(t, event.Err, name)
		if errors.Is(event.Err, os.ErrDeadlineExceeded) && !errors.Is(event.Err, outage.ErrOpen) {
			timeouts++
		}
	}
	if timeouts > 2 {
		t.Errorf("%d requests waited out a timeout", timeouts)
	}
	if !slices.ContainsFunc(events, func(e transport.Event) bool { return e.Method == http.MethodPut }) {
		t.Error("the failed invalidation was not reported")
	}
}
