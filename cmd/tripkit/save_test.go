package main

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/testkit"
)

func TestEachURLGetsAFileOfItsOwnInsideTheFolder(t *testing.T) {
	sh, site := newShell(t), serve(t, echo)
	paths := []string{
		"/", "/a", "/A", "/a/", "/a/b", "/a_b", "/a%2Fb", "/a?x=1", "/a?x=2", "/a?token=1", "/a?token=2", "/../../up", "/%2e%2e/%2e%2e/up",
		"/..%5C..%5Cup", "/%00", "/nul.txt", "/-rf", "/" + strings.Repeat("long", 200), "/a." + strings.Repeat("x", 300),
	}
	list := site.URL + strings.Join(paths, "\n"+site.URL)
	results := sh.run(0, "fetch", "--workers", "1", "--save", "d", "--input", sh.write("list", list)).results()
	for i, r := range results {
		testkit.Equal(t, "the body in "+r.File, sh.read(r.File), paths[i])
		testkit.Equal(t, "the folder of "+r.File, filepath.Dir(filepath.Dir(r.File)), "d")
	}
	sh.run(0, "fetch", "--save", "d", "-H", "Authorization: another user", site.URL+"/a")
	testkit.Equal(t, "files beside the list", len(sh.files())-1, len(paths)+1)
}

func TestNamesSuitEverySystem(t *testing.T) {
	for rawURL, want := range map[string]string{
		"https://Example.com:8443/docs/intro.html?v=1": "example.com_8443/docs_intro-ID.html",
		"http://../":                      "host/index-ID",
		"http://con.example/aux.tar.gz":   "_con.example/_aux.tar-ID.gz",
		"http://h/cart.do;jsessionid=123": "h/cart-ID.do",
	} {
		testkit.Equal(t, rawURL, filepath.ToSlash(fileName(testkit.Must(url.Parse(rawURL)), "ID")), want)
	}
}

func TestAnErrorPageReplacesNoSavedPage(t *testing.T) {
	sh := newShell(t)
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header["X-Gone"] != nil {
			http.NotFound(w, r)
		}
		echo(w, r)
	})
	saved := sh.run(0, "fetch", "--save", "d", site.URL+"/a").only()
	testkit.Equal(t, "the file of a 404", sh.run(0, "fetch", "--save", "d", "-H", "X-Gone: 1", site.URL+"/a").only().File, "")
	testkit.Equal(t, "the page", sh.read(saved.File), "/a")
}

func TestALinkLeadsNowhereAndOldPartialsAreSwept(t *testing.T) {
	sh, outside, site := newShell(t), newShell(t), serve(t, echo)
	link := filepath.Dir(fileName(testkit.Must(url.Parse(site.URL)), ""))
	old := filepath.Join(sh.dir, sh.write(partialPrefix+"old", ""))
	if os.Symlink(outside.dir, filepath.Join(sh.dir, link)) != nil || os.Chtimes(old, time.Time{}, time.Now().Add(-2*time.Hour)) != nil {
		t.Fatal("setting up failed")
	}
	sh.write(partialPrefix+"recent", "")
	sh.run(1, "fetch", "--save", ".", site.URL)
	testkit.Equal(t, "files outside", len(outside.files()), 0)
	testkit.Equal(t, "files inside", strings.Join(sh.files(), " "), partialPrefix+"recent "+link)
}
