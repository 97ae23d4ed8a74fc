package cache_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
	"tripkit.example/tripkit/transport/transporttest"
)

func TestLayerContract(t *testing.T) {
	transporttest.TestLayer(t, func(t *testing.T, observer transport.Observer) transport.Layer {
		layer := testkit.Must(cache.New(cache.Config{Observer: observer}))
		t.Cleanup(func() { _ = layer.Close() })
		return layer
	})
}

func TestMemoryStoreContract(t *testing.T) {
	storetest.TestStore(t, func(*testing.T) cache.Store { return testkit.Must(cache.NewMemoryStore(cache.MemoryConfig{})) })
}

func TestMemoryStoreEvictsTheLeastRecentlyUsed(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.use(cache.Config{Store: testkit.Must(cache.NewMemoryStore(cache.MemoryConfig{MaxBytes: 25_000, MaxBodyBytes: 25_000}))})
		body := strings.Repeat("x", 10_000)
		s.answer(200, body, fresh)
		s.get("/a", miss, body)
		s.get("/b", miss, body)
		s.get("/a", hit, body)
		s.get("/c", miss, body)
		s.get("/a", hit, body)
		s.get("/b", miss, body)
	})
}

func TestABadConfigNamesItsField(t *testing.T) {
	for field, config := range map[string]cache.Config{
		"Mode": {Mode: 9}, "TTL": {TTL: -1}, "StaleIfError": {StaleIfError: -1}, "RefreshTimeout": {RefreshTimeout: -1},
		"TTLRules[0]": {TTLRules: []cache.TTLRule{{}}}, "TTLStatuses": {TTLStatuses: []int{100}},
	} {
		if _, err := cache.New(config); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

func TestTTLByURLAndByRequest(t *testing.T) {
	config := cache.Config{TTL: time.Minute, TTLRules: []cache.TTLRule{
		{Pattern: "site.test/live/*", TTL: cache.OriginTTL},
		{Pattern: "*.pdf", TTL: time.Hour},
		{Pattern: "http://site.test/café/*", TTL: time.Hour},
		{Pattern: "*?*page=*", TTL: time.Hour},
	}}
	story(t, config, func(s *site) {
		s.answer(200, "")
		outcomes := map[string]transport.CacheOutcome{
			"/live/a.pdf": miss, "/a.pdf?v=1": hit, "/caf%C3%A9/menu": hit, "/list?page=2": hit, "/a?f=x.pdf": miss,
		}
		for path := range outcomes {
			s.get(path, miss, "")
		}
		time.Sleep(2 * time.Minute)
		for path, outcome := range outcomes {
			s.get(path, outcome, "")
		}
		s.ctx = cache.WithTTL(s.Context(), time.Second)
		s.get("/a.pdf?v=1", miss, "")
		s.get("/a.pdf?v=1", hit, "")
		s.ctx = cache.WithTTL(s.Context(), cache.OriginTTL)
		s.get("/a.pdf?v=1", miss, "")
	})
}

func TestModes(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.answer(200, "one", fresh, `ETag: "1"`)
		s.get("/", miss, "one")
		s.answer(200, "two", fresh)
		s.ctx = cache.WithMode(s.Context(), cache.Bypass)
		s.get("/", bypass, "two")
		s.ctx = s.Context()
		s.get("/", hit, "one")
		s.ctx = cache.WithMode(s.Context(), cache.Refresh)
		s.get("/", miss, "two")
		testkit.Equal(s, "If-None-Match", s.last().Header.Get("If-None-Match"), "")

		s.ctx = cache.WithMode(s.Context(), cache.Offline)
		s.get("/", hit, "two")
		time.Sleep(24 * time.Hour)
		s.get("/", stale, "two", "Cache-Control: no-cache, no-store")
		_, writeErr := testkit.Try(s.stack, s.request("POST", "/", "new"))
		for _, err := range []error{s.fails("/other"), writeErr} {
			if !errors.Is(err, cache.ErrOffline) || !errors.Is(err, transport.ErrRefused) {
				s.Errorf("got %v", err)
			}
		}
		s.sent(3)
	})
}

func TestUpkeep(t *testing.T) {
	story(t, cache.Config{TTL: 24 * time.Hour}, func(s *site) {
		start := time.Now()
		s.answer(200, "body")
		s.get("/old", miss, "body")
		time.Sleep(time.Hour)
		for _, path := range []string{"/docs/a", "/docs/é", "/a?api_key=hush", "/b?api_key=hush", "/c", "/d"} {
			s.get(path, miss, "body")
		}
		s.get("/c", miss, "body", "Authorization: ann")
		s.expect(testkit.Get(s.ctx, "http://site.test.example/docs/a"), miss, "body")

		stats := testkit.Must(s.layer.Stats(s.ctx))
		testkit.Equal(s, "stats", stats, cache.Stats{Entries: 9, Bytes: 36, Oldest: start, Newest: time.Now()})
		testkit.Equal(s, "pruned", testkit.Must(s.layer.Prune(s.ctx, time.Minute)), 1)
		testkit.Equal(s, "deleted by prefix", testkit.Must(s.layer.DeletePrefix(s.ctx, "HTTP://Site.test:80/docs/")), 2)
		for _, path := range []string{"/a?api_key=hush", "/b?api_key=REDACTED", "/c"} {
			if err := s.layer.Delete(s.ctx, origin+path); err != nil {
				s.Error(err)
			}
		}
		testkit.Equal(s, "deleted by host", testkit.Must(s.layer.DeletePrefix(s.ctx, origin)), 1)
		testkit.Equal(s, "cleared", testkit.Must(s.layer.Clear(s.ctx)), 1)
		if err := s.layer.Delete(s.ctx, "site.test/?token=hush"); err == nil || strings.Contains(err.Error(), "hush") {
			s.Errorf("got %v", err)
		}
	})
}

func TestTheFirstEntryIsKeptUnderTheURLThatWasAskedFor(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		server := s.base
		s.base = transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
			req.URL.Path = "/mirror" + req.URL.Path // in place, as hand-written bases do
			return server.RoundTrip(req)
		})
		s.use(cache.Config{})
		s.answer(200, "page", fresh)
		s.get("/a", miss, "page")
		s.get("/a", hit, "page")
		s.get("/mirror/a", miss, "page")
	})
}
