package cache_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"testing"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/testkit"
)

func TestAPartOfAnotherVersionRemovesTheStoredOne(t *testing.T) {
	const monday, tuesday = "Last-Modified: Mon, 01 Jan 1990 00:00:00 GMT", "Last-Modified: Tue, 02 Jan 1990 00:00:00 GMT"
	for validator, entries := range map[string]int{`ETag: "2"`: 0, `ETag: W/"1"`: 1, tuesday: 0, monday: 1} {
		story(t, cache.Config{}, func(s *site) {
			s.answer(200, "1111", `ETag: "1"`, monday, "Cache-Control: no-cache")
			s.get("/", miss, "1111")
			s.answer(206, "22", validator, "Content-Range: bytes 0-1/4")
			s.get("/", miss, "22", "Range: bytes=0-1")
			testkit.Equal(s, "entries after "+validator, s.entries(), entries)
		})
	}
}

func TestADecompressedBodyServesRangesOnlyIfTheOriginHasAPlainOne(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.handle(func(w http.ResponseWriter, r *http.Request) {
			testkit.AddLines(w.Header(), fresh, "Content-Encoding: gzip", "Vary: "+r.URL.RawQuery)
			packer := gzip.NewWriter(w)
			io.WriteString(packer, "plain")
			packer.Close()
		})
		s.get("/?Accept-Encoding", miss, "plain")
		s.get("/?Origin", miss, "plain")
		s.answer(206, "\x1f\x8b", "Content-Encoding: gzip", "Content-Range: bytes 0-1/29")
		s.get("/?Accept-Encoding", hit, "pl", "Range: bytes=0-1")
		s.get("/?Origin", miss, "\x1f\x8b", "Range: bytes=0-1")
	})
}

func TestACompressedAnswerToARangeIsNotServedToOthers(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	io.WriteString(packer, "plain")
	packer.Close()
	story(t, cache.Config{}, func(s *site) {
		s.answer(200, packed.String(), fresh, "Content-Encoding: gzip")
		s.get("/", miss, packed.String(), "Range: bytes=2-")
		s.get("/", miss, "plain")
		s.get("/", miss, packed.String(), "Range: bytes=2-")
		s.get("/", hit, "plain")
	})
}
