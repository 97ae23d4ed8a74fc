package main

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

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
	for _, path := range []string{"/page", "/alias"} {
		cut.Store(false)
		sh, args := newShell(t), []string{"fetch", "--seen", "s", "--save", "pages", site.URL + path}
		r := sh.run(0, args...).only()
		testkit.Equal(t, "saved body", sh.read(r.File), "first half, second half")
		testkit.Equal(t, "attempts", r.Attempts, 2)
		sh.run(0, args...).said("1 seen before")
	}
}

func TestStartingOverKeepsToTheAttempts(t *testing.T) {
	for _, answers := range []string{"cut,cut,cut", "cut,503,503", "503,cut,cut", "tagged,tagged,tagged"} {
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
				io.WriteString(w, "a start")
				testkit.Cut(w)
			})
			r := newShell(t).run(1, "fetch", "--attempts", "3", site.URL).only()
			testkit.Equal(t, "requests, and attempts in the line", [2]int{site.requests(), r.Attempts}, [2]int{3, 3})
		})
	}
}
