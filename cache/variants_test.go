package cache_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

const fresh = "Cache-Control: max-age=60"

func TestVariantsLiveSideBySide(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.echo("B", fresh, "Vary: A", "Vary: B")
		for _, outcome := range []transport.CacheOutcome{miss, hit} {
			s.get("/", outcome, "", "A: 1")
			s.get("/", outcome, "1", "A: 1", "B: 1")
			s.get("/", outcome, "1+2", "A: 1", "B: 1", "B: 2")
			s.get("/", outcome, "1+3", "A: 1", "B: 1", "B: 3")
		}
	})
}

func TestTheSpellingOfAFieldsNameDoesNotMatter(t *testing.T) {
	for _, field := range []string{"Accept-Language", "X-Theme", "Authorization"} {
		story(t, cache.Config{}, func(s *site) {
			s.echo(field, fresh, "Vary: "+field)
			for _, value := range []string{"a", "b"} {
				req := s.request("GET", "/", "")
				req.Header[strings.ToLower(field)] = []string{value}
				s.expect(req, miss, value)
				s.get("/", hit, value, field+": "+value)
			}
		})
	}
}

func TestGzipAddedBelowIsNotAVariant(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.echo("Accept-Encoding", fresh, "Vary: Accept-Encoding")
		s.get("/", miss, "gzip")
		s.get("/", hit, "gzip")
		s.get("/", miss, "gzip", "Accept-Encoding: gzip")
	})
}

func TestVariantsAreBounded(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.echo("X-Request-Id", fresh, "Vary: X-Request-Id")
		for i := range 300 {
			time.Sleep(time.Millisecond)
			s.get("/", miss, fmt.Sprint(i), fmt.Sprint("X-Request-Id: ", i))
		}
		testkit.Equal(s, "entries", s.entries(), 256)
		s.get("/", hit, "44", "X-Request-Id: 44")
	})
}

func TestVariantsAreBoundedWhenFetchesOverlap(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.handle(func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(time.Millisecond)
			testkit.Answer(w, 200, fresh, "Vary: Referer")
		})
		var workers sync.WaitGroup
		for worker := range 8 {
			workers.Go(func() {
				for i := range 80 {
					s.get("/", miss, "", fmt.Sprint("Referer: /", worker, "/", i))
				}
			})
		}
		workers.Wait()
		if entries := s.entries(); entries < 256-8 || entries > 256+8 {
			s.Errorf("%d entries are stored", entries)
		}
	})
}

func TestATTLKeepsFormatsAndLanguagesApart(t *testing.T) {
	for _, field := range []string{"Accept", "Accept-Language"} {
		story(t, cache.Config{TTL: time.Hour}, func(s *site) {
			s.echo(field)
			for _, outcome := range []transport.CacheOutcome{miss, hit} {
				s.get("/", outcome, "a", field+": a")
				s.get("/", outcome, "b", field+": b")
			}
		})
	}
}

func TestTheKey(t *testing.T) {
	story(t, cache.Config{IgnoreParams: []string{"utm_*", "api_key"}}, func(s *site) {
		s.answer(200, "", fresh)
		s.get("/a?x=1&utm_source=mail", miss, "")
		testkit.Equal(s, "the query sent", s.last().URL.RawQuery, "x=1&utm_source=mail")
		s.get("/a?utm_medium=web&x=1#top", hit, "")
		s.expect(testkit.Get(s.ctx, "http://SITE.test:80/a?x=1"), hit, "")
		for _, other := range []string{"/a?x=2", "/A?x=1", "/a/?x=1", "/a%3Fx=1", "/a?x=1&api_key=ann", "/a?x=1&api_key=bob"} {
			s.get(other, miss, "")
		}
		virtual := s.request("GET", "/a?x=1", "")
		virtual.Host = "other.test"
		s.expect(virtual, miss, "")
		s.expect(virtual, hit, "")
		s.expect(s.request("GET", "/a?x=1", "a search"), bypass, "")
	})
}

func TestIdentitiesAreKeptApart(t *testing.T) {
	for _, field := range []string{"Authorization", "Cookie", "X-Api-Key"} {
		story(t, cache.Config{}, func(s *site) {
			s.echo(field, fresh)
			for _, outcome := range []transport.CacheOutcome{miss, hit} {
				s.get("/me", outcome, "ann", field+": ann")
				s.get("/me", outcome, "bob", field+": bob")
				s.get("/me", outcome, "")
			}
		})
	}
}

func TestANamedIdentitySurvivesRotatingTokens(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.echo("Authorization", fresh, "Vary: Authorization")
		s.ctx = transport.WithIdentity(s.Context(), "ann")
		s.get("/me", miss, "first", "Authorization: first")
		s.get("/me", hit, "first", "Authorization: second")
		s.ctx = transport.WithIdentity(s.Context(), "bob")
		s.get("/me", miss, "first", "Authorization: first")
	})
}

// signing adds credentials below the cache, as an oauth2 transport does.
func signing(base http.RoundTripper, token string) http.RoundTripper {
	return transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		if req = req.Clone(req.Context()); token != "" {
			req.Header.Set("Authorization", token)
		}
		return base.RoundTrip(req)
	})
}

func TestCredentialsAddedBelow(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.handle(func(w http.ResponseWriter, r *http.Request) {
			testkit.AddLines(w.Header(), fresh, "Last-Modified: "+longAgo)
			if r.Header.Get("If-Modified-Since") != "" {
				w.WriteHeader(http.StatusNotModified)
			}
			fmt.Fprint(w, "for ", r.Header.Get("Authorization"))
		})
		s.get("/me", miss, "for ")

		s.stack = s.layer.Wrap(signing(s.base, "ann"))
		report := transport.ReportOf(s.get("/me", miss, "for ann").Response)
		if report.Stored || !strings.Contains(report.Warning, "Config.Identity") {
			s.Errorf("got %+v, want a warning and nothing stored", report)
		}
		s.get("/me", bypass, "for ann")

		s.stack = s.layer.Wrap(signing(s.base, "")) // it has to show once that it adds nothing
		s.get("/me", revalidated, "for ")
		s.get("/me", hit, "for ")

		s.base = signing(s.base, "ann")
		s.use(cache.Config{Identity: "ann"})
		s.get("/me", miss, "for ann")
		s.get("/me", hit, "for ann")
	})
}

func TestAHitLeavesTheJarAlone(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.answer(200, "", fresh, "Set-Cookie: s=1", "Keep-Alive: timeout=5")
		testkit.Equal(s, "Set-Cookie", s.get("/", miss, "").Header.Get("Set-Cookie"), "s=1")
		header := s.get("/", hit, "").Header
		testkit.Equal(s, "fields never stored", header.Get("Set-Cookie")+header.Get("Keep-Alive"), "")
	})
}

func TestANameDoesNotStandForATenantThatVaryNames(t *testing.T) {
	for _, field := range []string{"X-Tenant-Id", "X-Forwarded-Host"} {
		story(t, cache.Config{}, func(s *site) {
			s.ctx = transport.WithIdentity(s.ctx, "ann")
			s.echo(field, fresh, "Vary: "+field)
			s.get("/", miss, "one", field+": one")
			s.get("/", miss, "two", field+": two")
			s.get("/", hit, "one", field+": one")
		})
	}
}
