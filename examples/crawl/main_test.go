package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"tripkit.example/tripkit/internal/testkit"
)

func TestAStoppedCrawlFindsTheRestAndSavesEachPageOnce(t *testing.T) {
	const pages = 127
	first, stop := context.WithCancel(t.Context())
	defer stop()
	var requests atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == pages/2 {
			stop()
		}
		n, err := strconv.Atoi(r.URL.Path[1:])
		if err != nil {
			http.Redirect(w, r, "/1", http.StatusFound)
			return
		}
		fmt.Fprintf(w, `<html><title>page %d</title><a href="#top"></a><a href="http://127.0.0.1:1/"></a><a href="mailto:x"></a>`, n)
		if 2*n < pages {
			fmt.Fprintf(w, `<a href="%d"></a><a href="/%d#end"></a>`, 2*n, 2*n+1)
		}
	}))
	defer site.Close()
	start, state := testkit.Must(url.Parse(site.URL+"/")), t.TempDir()

	testkit.Equal(t, "the first run failed", run(first, start, state, 0) != nil, true)
	testkit.Equal(t, "the second run's error", run(t.Context(), start, state, 0), nil)
	saved := string(testkit.Must(os.ReadFile(filepath.Join(state, "pages.jsonl"))))
	for n := 1; n <= pages; n++ {
		testkit.Equal(t, fmt.Sprint("lines for page ", n), strings.Count(saved, fmt.Sprintf(`"page %d"`, n)), 1)
	}
	testkit.Equal(t, "few were fetched twice", requests.Load() <= pages+2+workers, true)
}

func TestAnUntidySiteIsSavedOnceAndWithoutThePassword(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, "<html>", strings.Repeat("<div>", 600), `<a href="/search?q=a b"></a><a href="/private"></a>`)
		case "/search":
			fmt.Fprint(w, "<html><title>fish &amp; chips</title>")
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer site.Close()
	start, state := testkit.Must(url.Parse(site.URL+"/")), t.TempDir()
	start.User = url.UserPassword("ann", "hunter2")
	for range 2 {
		testkit.Equal(t, "the failure", fmt.Sprint(run(t.Context(), start, state, 0)), "/private: 403 Forbidden")
	}
	saved := string(testkit.Must(os.ReadFile(filepath.Join(state, "pages.jsonl"))))
	for text, want := range map[string]int{"\n": 2, "fish & chips": 1, "hunter2": 0} {
		testkit.Equal(t, strconv.Quote(text), strings.Count(saved, text), want)
	}
}
