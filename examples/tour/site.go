package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A site is slow, fails now and then, and refuses those who come too often.
type site struct {
	*httptest.Server
	limit *rate.Limiter

	mu sync.Mutex
	load
}

// load is what the site had to do.
type load struct{ requests, refused, failed, bytes int }

func startSite() *site {
	s := &site{limit: rate.NewLimiter(40, 10)}
	s.Server = httptest.NewServer(s)
	return s
}

func page(path string) string { return strings.Repeat("This is "+path+".\n", 1000) }

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	time.Sleep(50 * time.Millisecond)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	switch {
	case !s.limit.Allow():
		s.refused++
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	case s.requests%7 == 0:
		s.failed++
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		w.Header().Set("Cache-Control", "max-age=600")
		sent, _ := fmt.Fprint(w, page(r.URL.Path))
		s.bytes += sent
	}
}

// stop waits for the requests in flight.
func (s *site) stop() load {
	s.Close()
	return s.load
}
