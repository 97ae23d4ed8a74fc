package mongostore_test

import (
	"testing"
	"time"

	"tripkit.example/tripkit/contrib/mongostore"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/servertest"
	"tripkit.example/tripkit/internal/testkit"
)

func TestACrawlRidesOutAnOutage(t *testing.T) {
	t.Parallel()
	server := servertest.Mongo(t)
	f := fixture{db: connect(t, server.URL()+careless), own: connect(t, server.URL())}
	for _, outage := range dbtest.Outages(server) {
		t.Run(outage.Name, func(t *testing.T) {
			job := outage.Name
			set := testkit.Must(mongostore.NewSet(f.db, mongostore.SetConfig{Job: job, Lease: time.Second, Timeout: 2 * dbtest.Timeout}))
			sink := testkit.Must(mongostore.NewSink[string](f.db, mongostore.SinkConfig{Job: job, Timeout: 2 * dbtest.Timeout}))
			dbtest.CrawlRidesOut(t, set, sink, "mongostore: scrape.", outage)
			testkit.Equal(t, "documents", f.count(t, job), dbtest.CrawlPages)
		})
	}
}
