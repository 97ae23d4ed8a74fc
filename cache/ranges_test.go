package cache_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"testing"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/testkit"
)

func TestAPartOfAnotherVersionRemovesTheStoredOne(t *testing.T) {
	for tag, entries := range map[string]int{`"2"`: 0, `W/"1"`: 1} {
		story(t, cache.Config{}, func(s *site) {
			s.answer(200, "1111", `ETag: "1"`)
			s.get("/", miss, "1111")
			s.answer(206, "22", "ETag: "+tag, "Content-Range: bytes 0-1/4")
			s.get("/", miss, "22", "Range: bytes=0-1")
			testkit.Equal(s, "entries after "+tag, s.entries(), entries)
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
