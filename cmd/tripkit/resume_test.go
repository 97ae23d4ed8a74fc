package main

import (
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"

	"tripkit.example/tripkit/internal/testkit"
)

func TestOnlyPagesThatArrivedAreSkipped(t *testing.T) {
	sh := newShell(t)
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/down":
			w.WriteHeader(http.StatusServiceUnavailable)
		case "/cut":
			w.Header().Set("Content-Length", "9")
			testkit.Cut(w)
		case "/alias":
			http.Redirect(w, r, "/page", http.StatusFound)
		default:
			slowly(w, r)
		}
	})
	args := []string{"fetch", "--seen", "s", "--attempts", "1", site.URL + "/page", site.URL + "/page", site.URL + "/down", site.URL + "/cut"}
	sh.run(1, args...).said("1 fetched, 2 failed, 1 seen before")
	sh.run(1, args...).said("0 fetched, 2 failed, 2 seen before")

	alias := sh.run(0, "fetch", "--seen", "s", site.URL+"/alias").only()
	testkit.Equal(t, "the line of a redirect to it", alias.Skipped && alias.FinalURL == site.URL+"/page" && strings.Contains(alias.Error, "seen"), true)
	testkit.Equal(t, "requests for the page", site.count("/page"), 1)
}

func TestKillsLoseNoPageAndRepeatOnePerWorker(t *testing.T) {
	const pages, workers, kills = 400, 4, 10
	sh, site, random := newShell(t), serve(t, slowly), rand.New(rand.NewPCG(1, 2))
	args := []string{"fetch", "--input", sh.write("list", site.list(pages)), "--workers", "4", "--seen", "s", "--out", "o"}
	for range kills {
		before := site.requests()
		p := sh.command(args...).start()
		site.await(t, min(before+1+random.IntN(20), pages))
		p.kill()
	}
	sh.run(0, args...)
	testkit.Equal(t, "pages in the output", distinctURLs(parseResults(t, sh.read("o"))), pages)
	if repeats := site.requests() - pages; repeats > workers*kills {
		t.Errorf("%d pages were fetched again", repeats)
	}
}

func TestCtrlCStopsCleanlyAndTheSameCommandResumes(t *testing.T) {
	const pages = 200
	sh, site := newShell(t), serve(t, slowly)
	args := []string{"fetch", "--seen", "s", "--out", "o", "--save", "d"}
	// Standard input stays open, as it does on a terminal.
	p := sh.command(args...)
	input := testkit.Must(p.StdinPipe())
	p.start()
	input.Write([]byte(site.list(pages)))
	site.await(t, pages/4)
	if err := p.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	p.exits(exitInterrupted).said("0 failed").said("resumes")

	sh.run(0, append(args, "--input", sh.write("list", site.list(pages)))...)
	all := parseResults(t, sh.read("o"))
	testkit.Equal(t, "lines", len(all), pages)
	testkit.Equal(t, "pages", distinctURLs(all), pages)
	testkit.Equal(t, "files beside list, o, s and its lock", len(sh.files())-4, pages)
}

func TestAFailedOutputStopsTheRunAndMarksNothing(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	sh, site := newShell(t), serve(t, echo)
	sh.run(1, "fetch", "--workers", "2", "--seen", "s", "--out", "/dev/full", "--input", sh.write("list", site.list(100))).said("no space")
	testkit.Equal(t, "it stopped at once", site.requests() <= 2, true)
	sh.prints("0", "seen", "count", "--seen", "s")
}
