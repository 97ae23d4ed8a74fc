package main

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"tripkit.example/tripkit/internal/servertest"
	"tripkit.example/tripkit/internal/testkit"
)

func eachServer(t *testing.T, test func(*testing.T, *servertest.Server)) {
	t.Run("redis", func(t *testing.T) { test(t, servertest.Redis(t)) })
	t.Run("mongo", func(t *testing.T) { test(t, servertest.Mongo(t)) })
}

func documents(t *testing.T, server *servertest.Server, collection string, filter bson.M) int {
	client := testkit.Must(mongo.Connect(options.Client().ApplyURI(server.URL())))
	defer client.Disconnect(t.Context()) //nolint:errcheck // it only read
	return int(testkit.Must(client.Database("shop").Collection(collection).CountDocuments(t.Context(), filter)))
}

func TestTheOthersFinishADeadWorkersPages(t *testing.T) {
	const pages, workers = 200, 4
	eachServer(t, func(t *testing.T, server *servertest.Server) {
		sh := newShell(t)
		site := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header["X-Doomed"] != nil {
				<-r.Context().Done()
			}
			slowly(w, r)
		})
		args := []string{"fetch", "--input", sh.write("list", site.list(pages)), "--workers", "4", "--lease", "3s", "--seen", server.URL()}
		doomed := sh.command(append(args, "-H", "X-Doomed: 1")...).start()
		site.await(t, workers)
		others := []*process{sh.command(args...).start(), sh.command(args...).start(), sh.command(args...).start()}
		site.await(t, pages/2)
		doomed.kill()
		var all []result
		for _, p := range others {
			all = append(all, p.exits(0).results()...)
		}
		testkit.Equal(t, "lines", len(all), pages)
		testkit.Equal(t, "pages", distinctURLs(all), pages)
		testkit.Equal(t, "requests", site.requests(), pages+workers)
	})
}

func TestARunRidesOutARestartOrSaysWhatFailed(t *testing.T) {
	const pages = 300
	eachServer(t, func(t *testing.T, server *servertest.Server) {
		sh, site := newShell(t), serve(t, slowly)
		args := []string{"fetch", "--input", sh.write("list", site.list(pages)), "--workers", "2", "--seen", server.URL(), "--out", "o", "--lease", "2s"}

		impatient := sh.command(append(args, "--store-wait", "0s")...).start()
		site.await(t, pages/10)
		server.Stop()
		impatient.exits(1).said("store: ")
		sh.run(1, args...).said("store: ")
		server.Start()

		patient := sh.command(args...).start()
		site.await(t, site.requests()+10)
		server.Restart()
		patient.exits(0)
		testkit.Equal(t, "pages", distinctURLs(parseResults(t, sh.read("o"))), pages)
		sh.prints("300", "seen", "count", "--seen", server.URL())
	})
}

func TestACollectionHoldsEachPageOnceAndNoFailure(t *testing.T) {
	sh, server := newShell(t), servertest.Mongo(t)
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header["X-Fail"] != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	list := site.list(8) + site.URL + "/?token=1\n" + site.URL + "/?token=2\n"
	args := []string{"fetch", "--input", sh.write("list", list), "--attempts", "1", "--out", server.URL() + "/shop", "--job", "pages"}
	sh.run(0, args...)
	sh.run(0, args...)
	sh.run(1, append(args, "-H", "X-Fail: 1")...)
	testkit.Equal(t, "documents", documents(t, server, "pages", bson.M{}), 10)
	testkit.Equal(t, "good ones", documents(t, server, "pages", bson.M{"status": 200}), 10)
	testkit.Equal(t, "failures", documents(t, server, "pages_failures", bson.M{"status": 500}), 10)
}

func TestASkippedRedirectDoesNotReplaceItsPage(t *testing.T) {
	sh, server := newShell(t), servertest.Mongo(t)
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/old" {
			testkit.Answer(w, http.StatusFound, "Location: /new")
		}
	})
	args := []string{"fetch", "--seen", "s", "--out", server.URL() + "/shop", site.URL + "/old"}
	sh.run(0, args...)
	sh.run(0, "seen", "forget", "--seen", "s", site.URL+"/old")
	sh.run(0, args...)
	testkit.Equal(t, "pages", documents(t, server, "default", bson.M{"status": 200}), 1)
	testkit.Equal(t, "skips", documents(t, server, "default_failures", bson.M{"skipped": true}), 1)
}

func TestOneWorkersRefusalStopsAnother(t *testing.T) {
	sh, server := newShell(t), servertest.Redis(t)
	site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		testkit.Answer(w, http.StatusTooManyRequests, "Retry-After: 3600")
	})
	sh.run(1, "fetch", "--shared-limit", server.URL(), site.URL+"/a")
	r := sh.run(1, "fetch", "--shared-limit", server.URL(), site.URL+"/b").only()
	testkit.Equal(t, "it says when to come back", strings.Contains(r.Error, "come back in"), true)
	testkit.Equal(t, "requests", site.requests(), 1)
}

func TestWorkersShareARate(t *testing.T) {
	const processes, pages, rate = 3, 10, 20
	sh, server := newShell(t), servertest.Redis(t)
	site := serve(t, echo)
	sh.write("list", site.list(pages))
	start := time.Now()
	var group sync.WaitGroup
	for range processes {
		p := sh.command("fetch", "--input", "list", "--rate", "20", "--shared-limit", server.URL()).start()
		group.Go(func() { testkit.Equal(t, "the exit", p.Wait(), nil) })
	}
	group.Wait()
	if took, least := time.Since(start), (processes*pages-1)*time.Second/rate; took < least {
		t.Errorf("they took %v, and the rate needs %v", took, least)
	}
}

func TestACacheAndALimiterThatAreDownCostNoPage(t *testing.T) {
	sh, server, site := newShell(t), servertest.Redis(t), serve(t, echo)
	server.Stop()
	url := "redis://:hunter2@" + server.Addr()
	p := sh.run(0, "fetch", "--cache", url, "--shared-limit", url, "--input", sh.write("list", site.list(50)))
	p.said("while the cache fails").said("keeps to --rate alone").said("50 fetched").hid("hunter2")
}
