package integration

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"tripkit.example/tripkit/internal/testkit"
)

const soakPages = 40

// content is what a user has to get for one version of a page.
func content(page, version int, user string) []byte {
	sizes := []int{0, 1, 700, 5000, 40_000, 300_000, 700}
	body := make([]byte, sizes[page%len(sizes)])
	_, _ = rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, page, version, user))).Read(body)
	return body
}

var cachingRules = []string{"max-age=60", "no-cache", "no-store", "max-age=1, stale-while-revalidate=5", "max-age=0, stale-if-error=60"}

// A badSite has a page for each user, and fails in every way that it can.
type badSite struct {
	versions [soakPages]atomic.Int64

	mu     sync.Mutex
	random *rand.Rand
}

func (s *badSite) roll(n int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.random.IntN(n)
}

func (s *badSite) serve(w http.ResponseWriter, r *http.Request) {
	page := testkit.Must(strconv.Atoi(r.URL.Path[1:]))
	if r.Method == http.MethodPut {
		s.versions[page].Add(1)
		return
	}
	version, user := int(s.versions[page].Load()), r.Header.Get("Authorization")
	body := content(page, version, user)
	switch fault := s.roll(200); {
	case fault < 4:
		panic(http.ErrAbortHandler)
	case fault < 10:
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	case fault < 11 && user == "cat": // one user, or the whole soak would crawl
		testkit.Answer(w, http.StatusTooManyRequests, "Retry-After: 0.02")
		return
	case fault < 14:
		stall(r)
	case fault < 30:
		w = &faultyWriter{w, r, s.roll(len(body) + 1), fault < 18}
	}
	// The tag is the same for every user, so a mix-up would survive revalidation.
	testkit.AddLines(w.Header(), "Cache-Control: "+cachingRules[page%len(cachingRules)], fmt.Sprintf(`ETag: "%d"`, version), "Content-Type: a/b")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

func stall(r *http.Request) {
	select {
	case <-r.Context().Done():
	case <-time.After(200 * time.Millisecond):
	}
}

// A faultyWriter drops the connection in mid-body, perhaps after a stall.
type faultyWriter struct {
	http.ResponseWriter
	request *http.Request
	left    int
	stalls  bool
}

func (w *faultyWriter) Write(p []byte) (int, error) {
	if w.left -= len(p); w.left >= 0 {
		return w.ResponseWriter.Write(p)
	}
	w.ResponseWriter.Write(p[:len(p)+w.left])
	if testkit.Flush(w.ResponseWriter); w.stalls {
		stall(w.request)
	}
	testkit.Cut(w.ResponseWriter)
	return 0, io.ErrClosedPipe
}
