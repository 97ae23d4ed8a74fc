package httpcachestore_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gregjones/httpcache"
	"github.com/gregjones/httpcache/diskcache"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/httpcachestore"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

func in(backend httpcache.Cache) cache.Store {
	return testkit.Must(httpcachestore.New(backend, httpcachestore.Config{}))
}

func TestContract(t *testing.T) {
	t.Run("memory", func(t *testing.T) {
		storetest.TestStore(t, func(*testing.T) cache.Store { return in(httpcache.NewMemoryCache()) })
	})
	t.Run("diskcache", func(t *testing.T) {
		storetest.TestStore(t, func(t *testing.T) cache.Store { return in(diskcache.New(t.TempDir())) })
	})
}

func TestABackEndCannotPrune(t *testing.T) {
	layer := testkit.Must(cache.New(cache.Config{Store: in(httpcache.NewMemoryCache())}))
	if _, err := layer.Prune(t.Context(), 0); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func cutEveryFile(dir string) {
	for _, path := range testkit.Must(filepath.Glob(filepath.Join(dir, "*"))) {
		_ = os.Truncate(path, testkit.Must(os.Stat(path)).Size()-1)
	}
}

func TestADamagedRecordIsNeverServed(t *testing.T) {
	dir := t.TempDir()
	e := storetest.Put(t, in(diskcache.New(dir)), storetest.Entry("a", "", ""), []byte("body"))
	cutEveryFile(dir)
	if variants, err := in(diskcache.New(dir)).Lookup(t.Context(), e.Key); len(variants) > 0 || !errors.Is(err, cache.ErrCorrupt) {
		t.Errorf("got %d variants, %v", len(variants), err)
	}
}

// A move is a folder that httpcache has filled, and a tripkit cache that draws on it.
type move struct {
	*testing.T
	dir       string
	base      http.RoundTripper
	store     cache.Store
	downloads int
}

// everyMove serves a page for each user, with the validator that its path names.
func everyMove(t *testing.T, tell func(m *move)) {
	for name, open := range map[string]func(dir string) cache.Store{
		"the same back end": func(dir string) cache.Store { return in(diskcache.New(dir)) },
		"a new store": func(dir string) cache.Store {
			return testkit.Must(httpcachestore.ReadThrough(dir, testkit.Must(cache.NewMemoryStore(cache.MemoryConfig{}))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := &move{T: t, dir: t.TempDir()}
			m.store = open(m.dir)
			m.base = testkit.Serve(t, testkit.HTTP1, func(w http.ResponseWriter, r *http.Request) {
				page := "for " + r.Header.Get("Authorization") + r.Header.Get("Accept")
				testkit.AddLines(w.Header(), "Cache-Control: max-age=60", "Vary: Accept, Authorization")
				unchanged := r.Header.Get("If-Modified-Since") != ""
				if tag := map[string]string{"/etag": `"` + page + `"`, "/weak": `W/"for all"`}[r.URL.Path]; tag != "" {
					w.Header().Set("ETag", tag)
					unchanged = r.Header.Get("If-None-Match") == tag
				} else {
					w.Header().Set("Last-Modified", "Mon, 01 Jan 1990 00:00:00 GMT")
				}
				if r.URL.Path == "/public" {
					w.Header().Set("Vary", "Accept")
				}
				if unchanged {
					w.WriteHeader(http.StatusNotModified)
					return
				}
				m.downloads++
				w.Header().Set("Set-Cookie", "s=old")
				fmt.Fprint(w, page)
			})
			tell(m)
		})
	}
}

func (m *move) before(path string, lines ...string) {
	old := &httpcache.Transport{Cache: diskcache.New(m.dir), Transport: m.base}
	testkit.Fetch(m, old, testkit.Get(m.Context(), "http://site.test"+path, lines...))
}

func (m *move) after(path string, outcome transport.CacheOutcome, body string, lines ...string) testkit.Page {
	m.Helper()
	stack := testkit.Must(cache.New(cache.Config{Store: m.store})).Wrap(m.base)
	page := testkit.Fetch(m, stack, testkit.Get(m.Context(), "http://site.test"+path, lines...))
	testkit.Equal(m, "outcome", transport.ReportOf(page.Response).Cache, outcome)
	testkit.Equal(m, "body", page.Text, body)
	return page
}

func TestAnOldEntryIsRevalidatedAndThenOurs(t *testing.T) {
	everyMove(t, func(m *move) {
		m.before("/public")
		m.before("/etag", "Authorization: ann")
		for _, outcome := range []transport.CacheOutcome{transport.CacheRevalidated, transport.CacheHit} {
			m.after("/public", outcome, "for ")
			header := fmt.Sprint(m.after("/etag", outcome, "for ann", "Authorization: ann").Header)
			if strings.Contains(header, "X-Varied") || strings.Contains(header, "Set-Cookie") {
				m.Errorf("old secrets came along: %s", header)
			}
		}
		testkit.Equal(m, "downloads", m.downloads, 2)
	})
}

func TestAnOldEntryNeverReachesAnotherUser(t *testing.T) {
	everyMove(t, func(m *move) {
		for _, path := range []string{"/etag", "/weak", "/date"} {
			m.before(path, "Authorization: ann")
			m.after(path, transport.CacheMiss, "for bob", "Authorization: bob")
			m.after(path, transport.CacheMiss, "for ")
		}
		m.before("/public", "Authorization: ann")
		m.after("/public", transport.CacheMiss, "for bob", "Authorization: bob")
	})
}

func TestAnOldEntryThatDoesNotFitIsPassedOver(t *testing.T) {
	everyMove(t, func(m *move) {
		m.before("/public", "Accept: xml")
		m.before("/etag")
		m.after("/public", transport.CacheMiss, "for json", "Accept: json")
		cutEveryFile(m.dir)
		m.after("/etag", transport.CacheMiss, "for ")
	})
}

func TestAMissingFolderIsAnError(t *testing.T) {
	if _, err := httpcachestore.ReadThrough(filepath.Join(t.TempDir(), "typo"), in(httpcache.NewMemoryCache())); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
