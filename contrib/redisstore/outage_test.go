package redisstore_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/contrib/redisstore"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/transport"
)

func TestTheCacheRidesOutAnOutage(t *testing.T) {
	t.Parallel()
	server, client := start(t)
	pause := func() { dbtest.Check(t, client.Do(t.Context(), "CLIENT", "PAUSE", 60_000, "WRITE").Err()) }
	unpause := func() { dbtest.Check(t, client.ClientUnpause(t.Context()).Err()) }
	for _, outage := range append(dbtest.Outages(server), dbtest.Outage{Name: "writes-paused", Begin: pause, End: unpause}) {
		t.Run(outage.Name, func(t *testing.T) {
			store := testkit.Must(redisstore.NewCache(client, redisstore.CacheConfig{Timeout: dbtest.Timeout}))
			dbtest.CacheRidesOut(t, store, server.URL(), outage)
		})
	}
}

func TestACallThatCannotBeCancelledEndsWhateverTheClientsOptions(t *testing.T) {
	t.Parallel()
	server, _ := start(t)
	for _, options := range []redis.Options{
		{ReadTimeout: -1},
		{ContextTimeoutEnabled: true, ReadTimeout: -1},
		{ContextTimeoutEnabled: true, ReadTimeout: -2}, // sets no deadlines at all
	} {
		options.Addr, options.Password = server.Addr(), dbtest.Password
		client := redis.NewClient(&options)
		dbtest.Check(t, client.Ping(t.Context()).Err())
		set := testkit.Must(redisstore.NewSet(client, redisstore.SetConfig{Timeout: dbtest.Timeout}))
		server.Freeze()
		for _, connection := range []string{"old", "new"} {
			_, err := set.Count(context.Background())
			testkit.Equal(t, "a timeout on the "+connection+" connection", errors.Is(err, os.ErrDeadlineExceeded), true)
		}
		server.Thaw()
		client.Close()
	}
}

func TestACrawlRidesOutAnOutage(t *testing.T) {
	t.Parallel()
	server, client := start(t)
	for _, outage := range dbtest.Outages(server) {
		t.Run(outage.Name, func(t *testing.T) {
			config := redisstore.SetConfig{Job: outage.Name, Lease: time.Second, Timeout: dbtest.Timeout}
			dbtest.CrawlRidesOut(t, testkit.Must(redisstore.NewSet(client, config)), nil, server.URL(), outage)
		})
	}
}

func TestAStreamThatLosesItsServerIsAReadError(t *testing.T) {
	t.Parallel()
	server, client := start(t)
	store := testkit.Must(redisstore.NewCache(client, redisstore.CacheConfig{Timeout: 5 * time.Second}))
	e := storetest.Put(t, store, storetest.Entry("a", "", ""), make([]byte, 9<<20))
	body := testkit.Must(store.OpenBody(t.Context(), e, 0))
	defer body.Close()
	server.Kill()
	_, err := io.Copy(io.Discard, body)
	dbtest.Names(t, err, server.URL())
	testkit.Equal(t, "the error is like the end of the body", errors.Is(err, io.EOF), false)
}

// A fleet is workers that have nothing in common but Redis.
type fleet struct {
	t      *testing.T
	shared *redisstore.Limiter
	events testkit.Events
}

// get has a new worker fetch url, from a server that asks /busy for an hour's pause.
func (f *fleet) get(url string, config ratelimit.Config) error {
	origin := testkit.Serve(f.t, testkit.HTTP1, func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/busy" {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	config.Shared, config.Observer = f.shared, f.events.Observe
	ctx, cancel := context.WithTimeout(f.t.Context(), time.Minute)
	defer cancel()
	return errorOf(testkit.Try(testkit.Must(ratelimit.New(config)).Wrap(origin), testkit.Get(ctx, url)))
}

func expectRefusal(err error) error {
	if !errors.Is(err, transport.ErrRefused) {
		return errors.Join(errors.New("the worker was not held back"), err)
	}
	return nil
}

func TestWorkersShareARateAndAPauseAndRideOutAnOutage(t *testing.T) {
	t.Parallel()
	server, client := start(t)
	for _, outage := range dbtest.Outages(server) {
		t.Run(outage.Name, func(t *testing.T) {
			f := &fleet{t: t, shared: testkit.Must(redisstore.NewLimiter(client, redisstore.LimiterConfig{Prefix: outage.Name}))}
			slow, paced := ratelimit.Config{Rate: hourly, Burst: 1}, fmt.Sprintf("http://%s.test/", outage.Name)
			dbtest.Check(t, f.get(paced, slow))
			dbtest.Check(t, expectRefusal(f.get(paced, slow)))
			dbtest.Check(t, f.get("http://paused.test/busy", ratelimit.Config{}))
			dbtest.Check(t, expectRefusal(f.get("http://paused.test/", ratelimit.Config{})))

			outage.Begin()
			dbtest.Check(t, f.get(paced, slow))
			dbtest.Names(t, f.events.Of(transport.EventLimitError)[0].Err, server.URL())
			outage.End()
			dbtest.Eventually(t, func() error { return expectRefusal(f.get(paced, slow)) })
		})
	}
}
