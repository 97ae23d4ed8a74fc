package cache_test

import (
	"net/http"
	"testing"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/testkit"
)

func TestLifetimes(t *testing.T) {
	const epoch = "Date: Sat, 01 Jan 2000 00:00:00 GMT" // when virtual time starts
	for name, c := range map[string]struct {
		config cache.Config
		lines  []string
		want   time.Duration
	}{
		"max-age":               {lines: []string{"Cache-Control: max-age=60"}, want: time.Minute},
		"less the Age":          {lines: []string{"Cache-Control: max-age=60", "Age: 58"}, want: 2 * time.Second},
		"Expires":               {lines: []string{epoch, "Expires: Sat, 01 Jan 2000 00:05:00 GMT"}, want: 5 * time.Minute},
		"a tenth of its age":    {lines: []string{"Last-Modified: Fri, 31 Dec 1999 23:55:00 GMT"}, want: 30 * time.Second},
		"a guess is capped":     {lines: []string{"Last-Modified: Mon, 01 Jan 1990 00:00:00 GMT"}, want: time.Minute},
		"private, not s-maxage": {lines: []string{"Cache-Control: max-age=10, s-maxage=99"}, want: 10 * time.Second},
		"shared, s-maxage":      {cache.Config{Shared: true}, []string{"Cache-Control: max-age=10, s-maxage=99"}, 99 * time.Second},
		"a TTL over no-store":   {cache.Config{TTL: time.Hour}, []string{"Cache-Control: no-store, no-cache", "Age: 9999"}, time.Hour},
		"a TTL under max-age":   {cache.Config{TTL: time.Minute}, []string{"Cache-Control: max-age=9999"}, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			story(t, c.config, func(s *site) {
				s.answer(200, "one", c.lines...)
				s.get("/", miss, "one")
				s.answer(200, "two")
				time.Sleep(c.want - time.Millisecond)
				s.get("/", hit, "one")
				time.Sleep(time.Millisecond)
				s.get("/", miss, "two")
			})
		})
	}
}

func TestAgeRunsFromReceiptWithoutADate(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.handle(func(w http.ResponseWriter, _ *http.Request) {
			w.Header()["Date"] = nil
			w.Header().Set("Cache-Control", "max-age=2")
		})
		s.get("/", miss, "")
		time.Sleep(time.Second)
		page := s.get("/", hit, "")
		testkit.Equal(s, "Age", page.Header.Get("Age"), "1")
		time.Sleep(time.Second)
		s.get("/", miss, "")
	})
}

func TestWhatIsNotStored(t *testing.T) {
	for name, c := range map[string]struct {
		config cache.Config
		status int
		lines  []string
	}{
		"no-store on a second line":     {status: 200, lines: []string{"Cache-Control: max-age=60", "Cache-Control: no-store"}},
		"no lifetime and no validator":  {status: 200},
		"a star anywhere in Vary":       {status: 200, lines: []string{"Cache-Control: max-age=60", "Vary: A", "Vary: B, *"}},
		"a 429":                         {status: 429, lines: []string{"Cache-Control: max-age=60"}},
		"private in a shared cache":     {cache.Config{Shared: true, TTL: time.Hour}, 200, []string{"Cache-Control: private"}},
		"an event stream under a TTL":   {cache.Config{TTL: time.Hour}, 200, []string{"Content-Type: text/event-stream"}},
		"a redirect that sets a cookie": {cache.Config{TTL: time.Hour}, 301, []string{"Set-Cookie: s=1"}},
		"a 302 under a TTL":             {cache.Config{TTL: time.Hour}, 302, nil},
		"a 403 under a TTL":             {cache.Config{TTL: time.Hour}, 403, nil},
		"a 503 under a TTL":             {cache.Config{TTL: time.Hour}, 503, nil},
	} {
		t.Run(name, func(t *testing.T) {
			story(t, c.config, func(s *site) {
				s.answer(c.status, "body", c.lines...)
				s.get("/", miss, "body")
				testkit.Equal(s, "entries", s.entries(), 0)
			})
		})
	}
}

func TestRequestDirectives(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		testkit.Equal(s, "status", s.get("/", miss, "", "Cache-Control: only-if-cached").StatusCode, 504)
		s.answer(200, "one", "Cache-Control: max-age=60", `ETag: "1"`)
		s.get("/", miss, "one")
		s.answer(304, "")
		for _, line := range []string{"Cache-Control: no-cache", "Pragma: no-cache", "Cache-Control: max-age=5", "Cache-Control: min-fresh=55"} {
			time.Sleep(10 * time.Second)
			s.get("/", revalidated, "one", line)
		}
		s.answer(200, "two", "Cache-Control: max-age=60")
		s.get("/", bypass, "two", "Cache-Control: no-store")
		s.get("/", bypass, "two", `If-Match: "1"`)
		s.get("/", hit, "one", "Cache-Control: only-if-cached")
		time.Sleep(70 * time.Second)
		s.get("/", stale, "one", "Cache-Control: max-stale=20")
		s.get("/", miss, "two", "Cache-Control: max-stale=5")
	})
}

func TestImmutableSurvivesAReload(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.answer(200, "one", "Cache-Control: max-age=60, immutable")
		s.get("/", miss, "one")
		s.get("/", hit, "one", "Cache-Control: max-age=0")
		s.get("/", miss, "one", "Cache-Control: no-cache")
	})
}

func TestCacheStatusTellsWhatHappened(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		check := func(page testkit.Page, status, fromCache string) {
			s.Helper()
			lines := page.Header["Cache-Status"]
			testkit.Equal(s, "Cache-Status", lines[len(lines)-1], status)
			testkit.Equal(s, "the origin's Cache-Status", lines[0], "cdn; hit")
			testkit.Equal(s, "X-From-Cache", page.Header.Get("X-From-Cache"), fromCache)
		}
		s.answer(200, "one", "Cache-Control: max-age=60", `ETag: "1"`, "Cache-Status: cdn; hit")
		check(s.get("/", miss, "one"), "tripkit; fwd=uri-miss; stored", "")
		check(s.expect(s.request("OPTIONS", "/", ""), bypass, "one"), "tripkit; fwd=method", "")
		time.Sleep(10 * time.Second)
		check(s.get("/", hit, "one"), "tripkit; hit; ttl=50", "1")
		time.Sleep(time.Minute)
		s.answer(304, "")
		check(s.get("/", revalidated, "one"), "tripkit; fwd=stale; fwd-status=304; ttl=60", "1")
	})
}
