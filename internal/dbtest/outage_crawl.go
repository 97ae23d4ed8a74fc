package dbtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/pipeline"
)

// CrawlPages is the number of pages in [CrawlRidesOut], each of which is one item.
const CrawlPages = 60

// CrawlRidesOut has four workers with a guard each scrape the same pages, through an
// outage in mid-run. set is empty and has a short lease. sink may be nil. Errors
// must have name.
func CrawlRidesOut(t *testing.T, set dedupe.Set, sink pipeline.Sink[string], name string, failure Outage) {
	const workers = 4
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()

	var served atomic.Int64
	midway, reach := context.WithCancel(ctx)
	broken, resume := context.WithCancel(ctx)
	defer resume()
	origin := testkit.Serve(t, testkit.HTTP1, func(w http.ResponseWriter, _ *http.Request) {
		if served.Add(1) > CrawlPages/3 { // so that the outage begins with a claim held
			reach()
			<-broken.Done()
		}
		fmt.Fprint(w, "page")
	})
	c := &crawl{t: t, sink: sink, name: name}
	for range workers {
		guard := testkit.Must(dedupe.NewGuard(dedupe.GuardConfig{Set: set, Acknowledge: true}))
		running.Go(func() { c.work(ctx, guard.Wrap(origin)) })
	}

	<-midway.Done()
	failure.Begin()
	before := c.failures.Load()
	resume()
	Eventually(t, func() error {
		if c.failures.Load() < before+workers {
			return errors.New("the workers are still waiting for the database")
		}
		return nil
	})
	failure.End()
	running.Wait()
	testkit.Equal(t, "marks", testkit.Must(set.Count(ctx)), CrawlPages)
}

type crawl struct {
	t        *testing.T
	sink     pipeline.Sink[string]
	name     string
	saved    sync.Map
	failures atomic.Int64
}

func (c *crawl) Write(ctx context.Context, records []pipeline.Record[string]) error {
	if c.sink != nil {
		if err := c.sink.Write(ctx, records); err != nil {
			return err
		}
	}
	c.saved.Store(records[0].Key, true)
	return nil
}

// work goes round the pages until it has been told that each is done.
func (c *crawl) work(ctx context.Context, client http.RoundTripper) {
	items := testkit.Must(pipeline.New(pipeline.Config[string]{Sink: c, Key: func(url string) string { return url }}))
	isDone := func(url string) bool {
		resp, err := client.RoundTrip(testkit.Get(ctx, url))
		if err == nil {
			_, err = io.Copy(io.Discard, resp.Body)
			err = errors.Join(err, resp.Body.Close(), items.Process(ctx, resp, url))
		}
		if _, saved := c.saved.Load(url); errors.Is(err, dedupe.ErrSeen) && !saved {
			c.t.Errorf("%s is marked, but was never saved", url)
		} else if err != nil && ctx.Err() == nil && !errors.As(err, new(*dedupe.SkipError)) {
			Names(c.t, err, c.name)
			c.failures.Add(1)
		}
		return errors.Is(err, dedupe.ErrSeen)
	}
	var left []string
	for i := range CrawlPages {
		left = append(left, fmt.Sprint("http://127.0.0.1/", i))
	}
	for ; len(left) > 0 && ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		left = slices.DeleteFunc(left, isDone)
	}
	testkit.Equal(c.t, "pages left", len(left), 0)
}
