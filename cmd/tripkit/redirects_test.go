package main

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/testkit"
)

func TestURLsThatRedirectToOneBusyPageAreSentOnce(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/denied" {
			testkit.Answer(w, http.StatusFound, "Location: /denied")
			return
		}
		time.Sleep(20 * time.Millisecond)
		w.WriteHeader(http.StatusForbidden)
	})
	sh := newShell(t)
	results := sh.run(0, "fetch", "--seen", "s", "--workers", "3", "--input", sh.write("list", site.list(12))).results()
	testkit.Equal(t, "results", len(results), 12)
	testkit.Equal(t, "requests", site.requests(), 24)
}

func TestDocumentsThatACookieChoosesAreAllKept(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/download" {
			io.WriteString(w, r.Header.Get("Cookie"))
		} else {
			testkit.Answer(w, http.StatusFound, "Location: /download", "Set-Cookie: document="+r.URL.Path)
		}
	})
	sh := newShell(t)
	args := []string{"fetch", "--seen", "s", "--input", sh.write("list", site.list(3))}
	hashes := map[string]bool{}
	for _, r := range sh.run(0, args...).results() {
		hashes[r.SHA256] = true
	}
	testkit.Equal(t, "documents", len(hashes), 3)
	testkit.Equal(t, "results of a second run", len(sh.run(0, args...).results()), 0)
}

func TestARedirectWithASpaceInItsQueryIsFollowed(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			testkit.Answer(w, http.StatusFound, "Location: /get?name=Annual Report.pdf")
		}
	})
	testkit.Equal(t, "status", newShell(t).run(0, "fetch", site.URL).only().Status, http.StatusOK)
}

func TestASecretThatARedirectRepeatsIsNeitherShownNorStored(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if target := map[string]string{"/sale": "/50%-off?", "/dir": "/dir/?"}[r.URL.Path]; target != "" {
			testkit.Answer(w, http.StatusMovedPermanently, "Location: "+target+r.URL.RawQuery)
		}
	})
	sh := newShell(t)
	sh.run(1, "fetch", "--cache", "c", "--ttl", "1h", site.URL+"/sale?api_key=hush", site.URL+"/dir?api_key=hush").hid("hush")
	sh.run(0, "cache", "--cache", "c", "show", site.URL+"/dir/?api_key=hush")
	for _, name := range sh.files() {
		testkit.Equal(t, "a secret in "+filepath.Base(name), strings.Contains(sh.read(name), "hush"), false)
	}
}
