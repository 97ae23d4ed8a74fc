package main

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/testkit"
)

func TestReadersThatWereLeftBehindStartOverAlone(t *testing.T) {
	for name, c := range map[string]struct {
		failure []string // of the 500 that the cache stands in for
		most    int      // requests
	}{
		"from the network":           {nil, 8},
		"on a stand-in":              {[]string{"X-Should-Retry: true"}, 2},
		"on one with advice against": {[]string{"X-Should-Retry: false"}, 1},
		"on one with a wait ordered": {[]string{"Retry-After: 3600"}, 1},
	} {
		var count atomic.Int64
		site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(200 * time.Millisecond) // for all to join
			if count.Add(1) > 1 && c.failure != nil {
				testkit.Answer(w, 500, c.failure...)
				return
			}
			testkit.Answer(w, 200, "Cache-Control: max-age=0, stale-if-error=600", `ETag: "1"`)
			io.WriteString(w, streamed)
		})
		sh, args := newShell(t), []string{"fetch", "--attempts", "2", site.URL}
		if c.failure != nil {
			args = append(args, "--cache", "c")
		}
		sh.run(0, args...)
		p := sh.command(slices.Insert(args, 3, slices.Repeat([]string{site.URL}, 7)...)...)
		p.Env = append(p.Env, "TMPDIR="+sh.dir+"/missing") // so nothing can spill
		testkit.Equal(t, "the exit "+name, p.start().Wait(), nil)
		testkit.Equal(t, "lines", len(p.results()), 8)
		for _, r := range p.results() {
			testkit.Equal(t, "error and bytes", [2]any{r.Error, r.Bytes}, [2]any{"", int64(len(streamed))})
		}
		if sent := site.requests() - 1; sent > c.most {
			t.Errorf("%s: %d requests, want %d at most", name, sent, c.most)
		}
	}
}

func TestARestartTakesAFailingRedirectFromTheCache(t *testing.T) {
	for failure, asked := range map[string]int{"X-Should-Retry: true": 2, "Retry-After: 3600": 1} {
		var down, cut atomic.Bool
		site := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/page" && cut.Swap(false):
				cutShort(w)
			case r.URL.Path == "/page":
				io.WriteString(w, "page")
			case down.Swap(true):
				testkit.Answer(w, 500, failure)
			default:
				testkit.Answer(w, 301, "Location: /page", "Cache-Control: max-age=0, stale-if-error=600", `ETag: "1"`)
			}
		})
		sh, args := newShell(t), []string{"fetch", "--cache", "c", "--seen", "s", "--attempts", "2", site.URL}
		sh.run(0, "fetch", "--cache", "c", site.URL)
		cut.Store(true)
		r := sh.run(0, args...).only()
		testkit.Equal(t, "bytes, attempts and requests for the redirect", [3]int{int(r.Bytes), r.Attempts, site.count("/") - 1}, [3]int{4, 2, asked})
		sh.run(0, args...).said("1 seen before")
	}
}

func TestTheRefreshOfARedirectUsesNoAttemptsOfItsPage(t *testing.T) {
	var down, cut atomic.Bool
	var failures atomic.Int64
	spent := make(chan struct{})
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/page" && cut.Swap(false):
			w.(http.Flusher).Flush()
			select {
			case <-spent:
				time.Sleep(200 * time.Millisecond) // for the refresh to give up
			case <-r.Context().Done():
			}
			cutShort(w)
		case r.URL.Path == "/page":
			io.WriteString(w, "page")
		case down.Swap(true):
			if w.WriteHeader(http.StatusInternalServerError); failures.Add(1) == 2 {
				close(spent)
			}
		default:
			testkit.Answer(w, 301, "Location: /page", "Cache-Control: max-age=0, stale-while-revalidate=600", `ETag: "1"`)
		}
	})
	sh, args := newShell(t), []string{"fetch", "--cache", "c", "--attempts", "2", site.URL}
	sh.run(0, args...)
	cut.Store(true)
	testkit.Equal(t, "attempts", sh.run(0, args...).only().Attempts, 2)
}

func TestAttemptsAreThoseOfTheLastHop(t *testing.T) {
	var down atomic.Bool
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/page":
			io.WriteString(w, "page")
		case down.Swap(true):
			w.WriteHeader(http.StatusInternalServerError)
		default:
			testkit.Answer(w, 301, "Location: /page", "Cache-Control: max-age=0, stale-if-error=600", `ETag: "1"`)
		}
	})
	sh, args := newShell(t), []string{"fetch", "--cache", "c", "--attempts", "2", site.URL}
	sh.run(0, args...)
	testkit.Equal(t, "attempts", sh.run(0, args...).only().Attempts, 1)
}

func TestReadersThatWereLeftBehindStayApartAfterASignedRedirect(t *testing.T) {
	var epoch atomic.Int64
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			testkit.Answer(w, 302, fmt.Sprint("Location: /file?expires=", epoch.Load()))
			return
		}
		time.Sleep(400 * time.Millisecond) // for all to join
		epoch.Add(1)
		testkit.Answer(w, 200, `ETag: "1"`)
		io.WriteString(w, streamed)
	})
	sh := newShell(t)
	p := sh.command(append([]string{"fetch", "--attempts", "2"}, slices.Repeat([]string{site.URL}, 8)...)...)
	p.Env = append(p.Env, "TMPDIR="+sh.dir+"/missing") // so nothing can spill
	testkit.Equal(t, "the exit", p.start().Wait(), nil)
}

// restartBehindRedirect caches a redirect to a page, and fetches it again with the page cut once.
// The redirect's server then fails with the given field. cookies are those that the page was sent.
func restartBehindRedirect(t *testing.T, sh shell, allowance, failure string, beforeCut func()) (r result, redirects int, cookies []string) {
	var down, cut atomic.Bool
	sent := make(chan string, 8)
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/page":
			if sent <- r.Header.Get("Cookie"); cut.Swap(false) {
				beforeCut()
				cutShort(w)
			}
		case down.Swap(true):
			testkit.Answer(w, 500, failure, "X-Should-Retry: false")
		default:
			testkit.Answer(w, 301, "Location: /page", "Cache-Control: max-age=0, "+allowance, `ETag: "1"`)
		}
	})
	sh.run(0, "fetch", "--cache", "c", site.URL)
	<-sent
	cut.Store(true)
	p := sh.command("fetch", "--cache", "c", site.URL).start()
	_ = p.Wait() // the line tells
	for len(sent) > 0 {
		cookies = append(cookies, <-sent)
	}
	return p.only(), site.count("/") - 1, cookies
}

func TestARestartSendsTheCookiesThatCameWithAStandIn(t *testing.T) {
	_, _, cookies := restartBehindRedirect(t, newShell(t), "stale-if-error=600", "Set-Cookie: route=spare", func() {})
	testkit.Equal(t, "cookies of both tries", fmt.Sprint(cookies), "[route=spare route=spare]")
}

func TestARestartDoesNotRefreshARedirectAgain(t *testing.T) {
	letRefreshEnd := func() { time.Sleep(200 * time.Millisecond) }
	r, redirects, _ := restartBehindRedirect(t, newShell(t), "stale-while-revalidate=600", "Retry-After: 3600", letRefreshEnd)
	testkit.Equal(t, "status and requests for the redirect", [2]int{r.Status, redirects}, [2]int{200, 1})
}

func TestARestartAsksTheServerIfItsStandInIsGone(t *testing.T) {
	sh := newShell(t)
	r, redirects, _ := restartBehindRedirect(t, sh, "stale-if-error=600", "Server: down", func() {
		testkit.Equal(t, "clearing", sh.command("cache", "--cache", "c", "clear").Run(), nil)
		time.Sleep(time.Second) // for the other process to notice
	})
	testkit.Equal(t, "status and requests for the redirect", [2]int{r.Status, redirects}, [2]int{500, 2})
}
