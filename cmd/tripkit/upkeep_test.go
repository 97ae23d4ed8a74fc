package main

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"tripkit.example/tripkit/internal/servertest"
	"tripkit.example/tripkit/internal/testkit"
)

func eachPlace(t *testing.T, test func(sh shell, place string), kinds ...placeKind) {
	for _, kind := range kinds {
		t.Run(strings.Trim(string(kind), ":/"), func(t *testing.T) {
			place := map[placeKind]func() string{
				inFiles:  func() string { return "a b" },
				inSQLite: func() string { return "sqlite:a b?.db" },
				inRedis:  func() string { return servertest.Redis(t).URL() },
				inMongo:  func() string { return servertest.Mongo(t).URL() },
			}[kind]()
			test(newShell(t), place)
		})
	}
}

func TestCacheCommandsOnEveryStore(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		testkit.Answer(w, http.StatusOK, "Cache-Control: max-age=600", "X-Note: kept")
		w.Write([]byte("for " + r.Header.Get("Authorization")))
	})
	eachPlace(t, func(sh shell, place string) {
		cache := func(args ...string) []string { return append([]string{"cache", "--cache", place}, args...) }
		lines := func(args ...string) int { return strings.Count(sh.run(0, cache(args...)...).stdout.String(), "\n") }
		sh.run(0, "fetch", "--cache", place, site.URL+"/café", site.URL+"/docs/1", site.URL+"/docs/2", site.URL+"/x", site.URL+"/y")
		sh.run(0, "fetch", "--cache", place, "-H", "Authorization: ann", site.URL+"/café")

		var stats struct{ Entries, Bytes int }
		err := json.Unmarshal(sh.run(0, cache("stats", "--json")...).stdout.Bytes(), &stats)
		testkit.Equal(sh, "stats", err == nil && stats.Entries == 6 && stats.Bytes == 27, true)
		testkit.Equal(sh, "ls", lines("ls"), 6)
		testkit.Equal(sh, "ls of a prefix", lines("ls", "--json", site.URL+"/docs/"), 2)
		testkit.Equal(sh, "show", strings.Count(sh.run(0, cache("show", site.URL+"/café")...).stdout.String(), "X-Note: kept"), 2)
		sh.prints("for ann", cache("show", "--body", "-H", "Authorization: ann", site.URL+"/café")...)
		sh.run(1, cache("show", "--body", "-H", "Authorization: bob", site.URL+"/café")...).said("nothing is stored")
		sh.run(1, cache("show", site.URL+"/absent")...).said("nothing is stored")

		sh.prints("removed 2", cache("rm", site.URL+"/café")...)
		sh.prints("removed 0", cache("rm", site.URL+"/docs/")...)
		sh.prints(`{"removed":2}`, cache("rm", "--json", "--prefix", site.URL+"/docs/")...)
		sh.prints("removed 0", cache("prune", "--older-than", "7d")...)
		sh.prints("removed 2", cache("prune", "--older-than", "1ms")...)
		sh.run(0, "fetch", "--cache", place, site.URL)
		sh.prints("removed 1", cache("clear")...)
		sh.prints(`{"entries":0,"bytes":0}`, cache("stats", "--json")...)
	}, inFiles, inSQLite, inRedis)
}

func TestSeenCommandsOnEverySet(t *testing.T) {
	site := serve(t, echo)
	eachPlace(t, func(sh shell, place string) {
		seen := func(args ...string) []string { return append([]string{"seen", "--seen", place}, args...) }
		sh.prints("imported 3", seen("import", sh.write("scraped.txt", site.list(3)))...)
		sh.run(1, seen("import", sh.write("bad.txt", "nonsense\n"+site.URL+"/3"))...).said("bad.txt: line 1")
		sh.prints(`{"count":4}`, seen("count", "--json")...)
		sh.prints("seen\t"+site.URL+"/0", seen("has", site.URL+"/0")...)
		sh.run(1, seen("has", "-H", "Authorization: ann", site.URL+"/0")...)
		sh.prints(`{"forgotten":true,"url":"`+site.URL+`/1"}`, seen("forget", "--json", site.URL+"/1")...)
		sh.run(1, seen("has", site.URL+"/0", site.URL+"/1")...)
		testkit.Equal(sh, "fetched", sh.run(0, "fetch", "--seen", place, "--input", "scraped.txt").only().URL, site.URL+"/1")
		sh.prints("4", seen("count")...)
	}, inFiles, inSQLite, inRedis, inMongo)
}

func TestAMistypedPathIsNotCreated(t *testing.T) {
	sh := newShell(t)
	for _, args := range []string{
		"cache stats --cache typo", "cache clear --cache .", "cache ls --cache sqlite:typo", "fetch --offline --cache typo http://127.0.0.1/",
		"seen count --seen typo", "seen forget --seen sqlite:typo http://127.0.0.1/",
	} {
		sh.run(1, strings.Fields(args)...).said("no such file")
	}
	testkit.Equal(t, "files", len(sh.files()), 0)
}

func TestOneSQLiteFileHoldsTheCacheAndEachJob(t *testing.T) {
	sh, site := newShell(t), serve(t, echo)
	args := []string{"fetch", "--cache", "sqlite:db", "--seen", "sqlite:db", "--ttl", "1h", "--input", sh.write("list", site.list(50))}
	sh.run(0, args...).said("50 fetched")
	sh.run(0, args...).said("50 seen before")
	sh.run(0, append(args, "--job", "other")...).said("50 hits")
}
