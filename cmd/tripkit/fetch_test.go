package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/testkit"
)

func TestAResultSaysWhatHappened(t *testing.T) {
	sh := newShell(t)
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/old" {
			http.Redirect(w, r, "/new", http.StatusFound)
			return
		}
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader("hello"))
	})
	line := func(url, cache string, attempts int) string {
		return fmt.Sprintf(`{"url":"%s%s","final_url":"%[1]s/new","status":200,"bytes":5,"sha256":"%[3]x","cache":%q,"attempts":%d,"error":""}`,
			site.URL, url, sha256.Sum256([]byte("hello")), cache, attempts)
	}
	sh.prints(line("/old#top", "miss", 1), "fetch", "--cache", "c", site.URL+"/old#top")
	sh.prints(line("/new", "revalidated", 1), "fetch", "--cache", "c", site.URL+"/new")
	sh.prints(line("/new", "hit", 0), "fetch", "--cache", "c", "--ttl", "7d", site.URL+"/new")

	site.Close()
	testkit.Equal(t, "offline", sh.run(0, "fetch", "--cache", "c", "--offline", site.URL+"/new").only().Bytes, 5)
	missing := sh.run(1, "fetch", "--cache", "c", "--offline", site.URL+"/other").said("0 fetched, 1 failed").only()
	testkit.Equal(t, "the error names the cause", strings.Contains(missing.Error, "offline"), true)
}

func TestOnlyFailuresThatMayPassFailTheRun(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		status, err := strconv.Atoi(r.URL.Path[1:])
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(status)
	})
	for path, want := range map[string]struct{ code, attempts int }{
		"/200": {0, 1}, "/403": {0, 1}, "/404": {0, 1}, "/429": {1, 2}, "/501": {1, 1}, "/503": {1, 2}, "/reset": {1, 2},
	} {
		r := newShell(t).run(want.code, "fetch", "--attempts", "2", site.URL+path).only()
		testkit.Equal(t, path+" attempts", r.Attempts, want.attempts)
		testkit.Equal(t, path+" has an error", r.Error != "", path == "/reset")
	}
}

func TestBadUsageIsNamedAndLeavesNothing(t *testing.T) {
	sh, site := newShell(t), serve(t, echo)
	for args, want := range map[string]string{
		"--rate 0": "--rate", "--rate NaN": "--rate", "--rate=-1": "--rate", "--workers 0": "--workers", "--attempts 0": "--attempts",
		"--ttl soon": "--ttl", "--ttl=-1d": "--ttl", "--cache-size 1,5GB": "--cache-size", "--offline": "needs --cache", "--bogus": "--bogus",
		"--input absent.txt": "absent.txt", "--input .": "is a folder", "--header hunter2": "--header number 1",
		"--cache mongodb://u:hunter2@h": "--cache takes", "--seen postgres://u:hunter2@h": "--seen takes",
		"--out redis://:hunter2@h": "--out takes", "--shared-limit file": "--shared-limit takes",
		"--seen redis://:hunter2%@h": "not a usable", "--seen mongodb://u:hunter2%@h": "not a usable", "--seen s --job a": "one job",
	} {
		sh.run(2, append(strings.Fields("fetch "+args), site.URL)...).said(want).hid("hunter2")
	}
	testkit.Equal(t, "requests", site.requests(), 0)
	testkit.Equal(t, "files", len(sh.files()), 0)

	sh.run(2, "fetch", "--input", sh.write("list", site.list(1)), "--out", "list").said("--out names the file")
	sh.run(2, "fetch", "--seen", "s", "--out", "./s", site.URL).said("--out names the file")
	testkit.Equal(t, "the list", sh.read("list"), site.list(1))
}

func TestBadURLsAreNumberedAndTheOthersGoOn(t *testing.T) {
	sh, site := newShell(t), serve(t, echo)
	list := fmt.Sprintf("\ufeff# pages\r\n\r\n  %s/café \r\nexample.com\r\n%[1]s/%s\r\n%[1]s/b", site.URL, strings.Repeat("x", 70_000))
	p := sh.run(1, "fetch", "--input", sh.write("list", list), site.URL+"/a", "ftp://h/")
	p.said("URL number 2: ").said("list: line 4: ").said("list: line 5: longer than 64 KiB").said("3 fetched, 0 failed, 0 seen before, 3 bad URLs")
	testkit.Equal(t, "requests for the accent", site.count("/café"), 1)

	piped := sh.command("fetch")
	piped.Stdin = strings.NewReader(site.list(20))
	testkit.Equal(t, "results from a pipe", distinctURLs(piped.start().exits(0).results()), 20)
}

func TestSecretsAreSentToTheirSiteAndShownNowhere(t *testing.T) {
	sh := newShell(t)
	other := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if header := fmt.Sprint(r.Header); strings.Contains(header, "hunter2") || r.Header.Get("Accept") != "text/a, text/b" {
			t.Errorf("another site got %s", header)
		}
	})
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		testkit.Equal(t, "the key", r.Header.Get("X-Api-Key"), "hunter2")
		switch r.URL.Path {
		case "/near":
			http.Redirect(w, r, "/page?token=hunter2", http.StatusFound)
		case "/far":
			http.Redirect(w, r, other.URL, http.StatusFound)
		case "/reset":
			panic(http.ErrAbortHandler)
		}
	})
	sh.run(1, "fetch", "-v", "--attempts", "1", "--ttl", "1h", "--cache", "c", "--save", "s", "-H", "X-Api-Key: hunter2", "-H", "Accept: text/a, text/b",
		site.URL+"/near", site.URL+"/far?api_key=hunter2", site.URL+"/reset?api_key=hunter2#access_token=hunter2",
	).said("cache.miss").hid("hunter2")
	testkit.Equal(t, "requests at the other site", other.requests(), 1)
	for _, name := range sh.files() {
		testkit.Equal(t, name+" holds the key", strings.Contains(name+sh.read(name), "hunter2"), false)
	}
}

func TestCookiesServeOneURL(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if cookie, err := r.Cookie("for"); err != nil {
			w.Header().Set("Set-Cookie", "for="+r.URL.Path)
			http.Redirect(w, r, r.URL.Path, http.StatusFound)
		} else {
			testkit.Equal(t, "the cookie", cookie.Value, r.URL.Path)
		}
	})
	p := newShell(t).run(0, "fetch", "--workers", "1", "--seen", "s", site.URL+"/a", site.URL+"/b")
	testkit.Equal(t, "pages", distinctURLs(p.results()), 2)
}

func TestTimeoutIsForSilenceAndNotForTheQueue(t *testing.T) {
	sh := newShell(t)
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/mute":
			<-r.Context().Done()
		case r.URL.Path == "/stall" && r.Header["Range"] == nil:
			testkit.Answer(w, http.StatusOK, `ETag: "1"`, "Content-Length: 5")
			io.WriteString(w, "he")
			testkit.Flush(w)
			<-r.Context().Done()
		default:
			w.Header().Set("ETag", `"1"`)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader("hello"))
		}
	})
	for _, path := range []string{"/mute", "/stall"} {
		r := sh.run(1, "fetch", "--timeout", "300ms", "--attempts", "1", "--save", "s", site.URL+path).only()
		testkit.Equal(t, path+" has an error and no hash", r.Error != "" && r.SHA256 == "", true)
	}
	testkit.Equal(t, "files of cut bodies", len(sh.files()), 0)
	testkit.Equal(t, "bytes once resumed", sh.run(0, "fetch", "--timeout", "300ms", site.URL+"/stall").only().Bytes, 5)
	sh.run(0, "fetch", "--timeout", "1s", "--attempts", "1", "--rate", "2", "--input", sh.write("list", site.list(5)))
}
