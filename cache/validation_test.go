package cache_test

import (
	"net/http"
	"testing"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/testkit"
)

const longAgo = "Mon, 01 Jan 1990 00:00:00 GMT"

func TestA304RenewsTheEntry(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.answer(200, "one", "Cache-Control: max-age=1", `ETag: "1"`, "Last-Modified: "+longAgo, "X-Version: 1")
		s.get("/", miss, "one")
		time.Sleep(time.Second)
		s.answer(304, "", "Cache-Control: max-age=60", "X-Version: 2", "Set-Cookie: s=2")
		page := s.get("/", revalidated, "one")
		testkit.Equal(s, "status", page.StatusCode, 200)
		testkit.Equal(s, "Set-Cookie", page.Header.Get("Set-Cookie"), "s=2")
		testkit.Equal(s, "If-None-Match", s.last().Header.Get("If-None-Match"), `"1"`)
		testkit.Equal(s, "If-Modified-Since", s.last().Header.Get("If-Modified-Since"), longAgo)
		page = s.get("/", hit, "one")
		testkit.Equal(s, "X-Version", page.Header.Get("X-Version"), "2")
		testkit.Equal(s, "Set-Cookie on a hit", page.Header.Get("Set-Cookie"), "")

		time.Sleep(time.Minute)
		s.answer(304, "") // a bare one restarts the lifetime
		s.get("/", revalidated, "one")
		time.Sleep(59 * time.Second)
		s.get("/", hit, "one")
	})
}

func TestA304ForAnotherBodyIsNotBelieved(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.answer(200, "one", `ETag: "1"`)
		s.get("/", miss, "one")
		s.handle(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", `"2"`)
			if r.Header.Get("If-None-Match") != "" {
				w.WriteHeader(http.StatusNotModified)
			}
			_, _ = w.Write([]byte("two"))
		})
		s.get("/", miss, "two")
		s.get("/", revalidated, "two")
	})
}

func TestANewerAnswerThatForbidsStoringRemovesTheOld(t *testing.T) {
	for _, status := range []int{200, 304} {
		story(t, cache.Config{}, func(s *site) {
			s.answer(200, "one", `ETag: "1"`)
			s.get("/", miss, "one")
			s.answer(status, "one", "Cache-Control: no-store")
			testkit.Fetch(s, s.stack, s.request("GET", "/", ""))
			testkit.Equal(s, "entries", s.entries(), 0)
		})
	}
}

func TestTheCallersOwnConditionals(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.answer(200, "one", "Cache-Control: max-age=60", `ETag: "1"`, "Last-Modified: "+longAgo)
		s.get("/", miss, "one")
		testkit.Equal(s, "status", s.get("/", hit, "", `If-None-Match: "0", W/"1"`).StatusCode, 304)
		testkit.Equal(s, "status", s.get("/", hit, "", "If-Modified-Since: "+longAgo).StatusCode, 304)
		s.get("/", hit, "one", `If-None-Match: "0"`)

		time.Sleep(time.Minute)
		s.answer(304, "")
		testkit.Equal(s, "status", s.get("/", miss, "", `If-None-Match: "0"`).StatusCode, 304)
		testkit.Equal(s, "what was asked", s.last().Header.Get("If-None-Match"), `"0"`)
		s.get("/", miss, "", `If-None-Match: "1"`) // only this one is about the stored body
		s.get("/", hit, "one")
	})
}

func TestHead(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		head := s.request("HEAD", "/", "")
		s.answer(200, "one", "Cache-Control: max-age=60", `ETag: "1"`)
		s.expect(head, miss, "")
		testkit.Equal(s, "length", s.expect(head, hit, "").ContentLength, 3)
		s.get("/", miss, "one") // a HEAD has no body to give
		testkit.Equal(s, "length", s.expect(head, hit, "").ContentLength, 3)
		testkit.Equal(s, "entries", s.entries(), 1)

		time.Sleep(time.Minute)
		s.expect(head, miss, "")
		s.get("/", hit, "one")

		s.answer(200, "two", "Cache-Control: max-age=60", `ETag: "2"`)
		s.expect(s.request("HEAD", "/", "", "Cache-Control: no-cache"), miss, "")
		s.get("/", miss, "two")
	})
}

func TestRanges(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.answer(206, "01", "Cache-Control: max-age=60", "Content-Range: bytes 0-1/10")
		s.get("/", miss, "01", "Range: bytes=0-1")
		s.answer(200, "0123456789", "Cache-Control: max-age=60", `ETag: "1"`)
		s.get("/", miss, "0123456789")

		for field, want := range map[string]struct {
			status             int
			body, contentRange string
		}{
			"bytes=2-4":     {206, "234", "bytes 2-4/10"},
			"bytes=8-99":    {206, "89", "bytes 8-9/10"},
			"bytes=-3":      {206, "789", "bytes 7-9/10"},
			"bytes=10-":     {416, "", "bytes */10"},
			"bytes=0-1,4-5": {200, "0123456789", ""},
			"bytes=5-2":     {200, "0123456789", ""},
		} {
			page := s.get("/", hit, want.body, "Range: "+field)
			testkit.Equal(s, field, page.StatusCode, want.status)
			testkit.Equal(s, field, page.Header.Get("Content-Range"), want.contentRange)
			testkit.Equal(s, field, page.ContentLength, int64(len(want.body)))
		}
		s.get("/", hit, "23", "Range: bytes=2-3", `If-Range: "1"`)
		s.get("/", hit, "0123456789", "Range: bytes=2-3", `If-Range: "0"`)

		time.Sleep(time.Minute)
		s.answer(304, "")
		s.get("/", revalidated, "23", "Range: bytes=2-3")
		s.get("/", hit, "0123456789")
	})
}
