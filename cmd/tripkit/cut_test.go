package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"tripkit.example/tripkit/internal/servertest"
	"tripkit.example/tripkit/internal/testkit"
)

func TestACutBodyThatCannotBeResumedIsFetchedAgain(t *testing.T) {
	var cut atomic.Bool
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/alias" {
			http.Redirect(w, r, "/page", http.StatusFound)
			return
		}
		testkit.Answer(w, http.StatusOK, "Content-Encoding: gzip", `ETag: "1"`, "Cache-Control: max-age=60")
		packed := gzip.NewWriter(w)
		io.WriteString(packed, "first half, ")
		if _ = packed.Flush(); !cut.Swap(true) {
			testkit.Cut(w)
		}
		io.WriteString(packed, "second half")
		packed.Close()
	})
	for path, header := range map[string]string{"/page": "Accept: */*", "/alias": "Accept: */*", "/unshared": "Cache-Control: no-cache"} {
		cut.Store(false)
		sh, args := newShell(t), []string{"fetch", "--seen", "s", "--save", "pages", "--header", header, site.URL + path}
		r := sh.run(0, args...).only()
		testkit.Equal(t, "saved body", sh.read(r.File), "first half, second half")
		testkit.Equal(t, "attempts", r.Attempts, 2)
		sh.run(0, args...).said("1 seen before")
	}
}

func cutShort(w http.ResponseWriter) {
	io.WriteString(w, "a start")
	testkit.Cut(w)
}

func TestStartingOverKeepsToTheAttempts(t *testing.T) {
	for _, answers := range []string{"cut,cut,cut", "cut,503,503", "503,cut,cut", "tagged,tagged,tagged", "503,tagged,tagged"} {
		t.Run(answers, func(t *testing.T) {
			t.Parallel()
			var count atomic.Int64
			site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
				switch strings.Split(answers, ",")[min(count.Add(1)-1, 2)] {
				case "503":
					w.WriteHeader(http.StatusServiceUnavailable)
					return
				case "tagged": // invites a range, and then ignores it
					w.Header().Set("ETag", `"1"`)
				}
				cutShort(w)
			})
			r := newShell(t).run(1, "fetch", "--attempts", "3", site.URL).only()
			testkit.Equal(t, "requests, and attempts in the line", [2]int{site.requests(), r.Attempts}, [2]int{3, 3})
		})
	}
}

func TestARestartThatFindsItsURLBusyGetsNoNewAttempts(t *testing.T) {
	t.Parallel()
	var count atomic.Int64
	site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if count.Add(1) <= 4 { // any more would end the run, and not hang it
			w.(http.Flusher).Flush()
			time.Sleep(600 * time.Millisecond) // outlasts the other worker's backoff
			cutShort(w)
		}
	})
	lines := newShell(t).run(1, "fetch", "--attempts", "2", "--seen", "s", site.URL, site.URL).results()
	testkit.Equal(t, "requests and lines", [2]int{site.requests(), len(lines)}, [2]int{4, 2})
}

func TestRestartsKeepToTheBudget(t *testing.T) {
	t.Parallel()
	site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-From-Cache", "1") // as from a proxy, which is still the network
		cutShort(w)
	})
	args := []string{"fetch", "--workers", "100"}
	for i := range 200 {
		args = append(args, fmt.Sprint(site.URL, "/", i))
	}
	newShell(t).run(1, args...)
	if restarts := site.requests() - 200; restarts < 150 || restarts > 250 { // each header earns a fifth back
		t.Errorf("%d restarts on a budget of 150", restarts)
	}
}

func TestWhatRetryWouldNotRepeatIsNotStartedOver(t *testing.T) {
	const later = "Retry-After: 3600"
	for name, c := range map[string]struct {
		answer           http.HandlerFunc
		status, requests int
	}{
		"whole, but not gzip": {func(w http.ResponseWriter, _ *http.Request) {
			testkit.Answer(w, 200, "Content-Encoding: gzip")
			io.WriteString(w, "this is plain text")
		}, 200, 1},
		"a cut 429": {func(w http.ResponseWriter, _ *http.Request) { testkit.Answer(w, 429, later); cutShort(w) }, 429, 1},
		"a cut 503": {func(w http.ResponseWriter, _ *http.Request) { testkit.Answer(w, 503, later); cutShort(w) }, 503, 1},
		"advice against it": {func(w http.ResponseWriter, _ *http.Request) {
			testkit.Answer(w, 500, "X-Should-Retry: false")
			cutShort(w)
		}, 500, 1},
		"a 503 for the rest": {func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Range") != "" {
				testkit.Answer(w, 503, later)
				return
			}
			testkit.Answer(w, 200, `ETag: "1"`)
			cutShort(w)
		}, 200, 2},
	} {
		site := serve(t, c.answer)
		r := newShell(t).run(1, "fetch", site.URL).only()
		testkit.Equal(t, "status and requests for "+name, [2]int{r.Status, site.requests()}, [2]int{c.status, c.requests})
	}
}

// streamed is so long that the cache checks it only as it streams.
var streamed = strings.Repeat("a", 9<<20) + "end"

// cacheDamaged fetches a streamed body into the cache c, and spoils it there.
func cacheDamaged(sh shell, url string) result {
	whole := sh.run(0, "fetch", "--cache", "c", url).only()
	for _, name := range sh.files() {
		sh.write(name, strings.Replace(sh.read(name), "end", "END", 1))
	}
	return whole
}

func TestABodyThatIsDamagedInTheCacheIsFetchedAgain(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		testkit.Answer(w, 200, "Cache-Control: max-age=60")
		io.WriteString(w, streamed)
	})
	sh := newShell(t)
	whole := cacheDamaged(sh, site.URL)
	testkit.Equal(t, "hash", sh.run(0, "fetch", "--cache", "c", site.URL).only().SHA256, whole.SHA256)
	testkit.Equal(t, "requests", site.requests(), 2)
}

func TestADamagedBodyThatStandsInForAFailureIsNotFetchedAgain(t *testing.T) {
	var down atomic.Bool
	site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if down.Swap(true) {
			testkit.Answer(w, 500, "Retry-After: 3600")
			return
		}
		testkit.Answer(w, 200, "Cache-Control: max-age=0, stale-if-error=600", `ETag: "1"`)
		io.WriteString(w, streamed)
	})
	sh := newShell(t)
	cacheDamaged(sh, site.URL)
	r := sh.run(1, "fetch", "--cache", "c", site.URL).only()
	testkit.Equal(t, "outcome and requests", [2]any{r.Cache, site.requests()}, [2]any{"stale", 2})
}

func TestADamagedBodyIsFetchedAgainThoughItsRefreshFails(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") != "" {
			testkit.Answer(w, 500, "Retry-After: 3600")
			return
		}
		testkit.Answer(w, 200, "Cache-Control: max-age=0, stale-while-revalidate=600", `ETag: "1"`)
		io.WriteString(w, streamed)
	})
	sh := newShell(t)
	whole := cacheDamaged(sh, site.URL)
	testkit.Equal(t, "hash", sh.run(0, "fetch", "--cache", "c", site.URL).only().SHA256, whole.SHA256)
}

func TestABodyWithAGapInADatabaseThatTakesNoWritesIsFetchedAgain(t *testing.T) {
	db := servertest.Redis(t)
	site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		testkit.Answer(w, 200, "Cache-Control: max-age=600")
		io.WriteString(w, streamed)
	})
	sh, ctx, args := newShell(t), t.Context(), []string{"fetch", "--cache", db.URL(), site.URL}
	whole := sh.run(0, args...).only()
	client := redis.NewClient(&redis.Options{Addr: db.Addr()})
	defer client.Close()
	testkit.Equal(t, "chunks removed", client.HDel(ctx, client.Keys(ctx, "*:body:*").Val()[0], "20").Val(), 1)
	testkit.Must(client.ConfigSet(ctx, "min-replicas-to-write", "1").Result())
	testkit.Equal(t, "hash", sh.run(0, args...).only().SHA256, whole.SHA256)
}
