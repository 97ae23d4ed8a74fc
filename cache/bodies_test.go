package cache_test

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

func TestACallerNeedNotReadToTheEnd(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.handle(func(w http.ResponseWriter, r *http.Request) {
			testkit.AddLines(w.Header(), fresh)
			if r.URL.Path == "/gzip" {
				w.Header().Set("Content-Encoding", "gzip")
				zipped := gzip.NewWriter(w)
				defer zipped.Close()
				fmt.Fprintln(zipped, `{"a":1}`)
				return
			}
			fmt.Fprint(w, `{"a":1}`)
			testkit.Flush(w)
			time.Sleep(10 * time.Millisecond)
			fmt.Fprintln(w)
		})
		for _, path := range []string{"/chunked", "/gzip"} {
			resp := s.open(path)
			if err := json.NewDecoder(resp.Body).Decode(new(any)); err != nil {
				s.Fatal(err)
			}
			resp.Body.Close()
			s.get(path, hit, `{"a":1}`+"\n")
		}
	})
}

func TestAnEmptyBodyNeedNotBeRead(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		for _, status := range []int{200, 204} {
			s.answer(status, "", fresh)
			resp := s.open(fmt.Sprint("/", status))
			s.get(fmt.Sprint("/", status), hit, "")
			resp.Body.Close()
		}
	})
}

func TestACutBodyIsNotStored(t *testing.T) {
	for _, lines := range [][]string{{fresh, "Content-Length: 100"}, {fresh}} {
		story(t, cache.Config{}, func(s *site) {
			s.handle(func(w http.ResponseWriter, _ *http.Request) {
				testkit.AddLines(w.Header(), lines...)
				fmt.Fprint(w, "the start")
				testkit.Cut(w)
			})
			_ = s.fails("/")
			testkit.Equal(s, "entries", s.entries(), 0)
		})
	}
}

func TestAnAbandonedBodyIsNotStored(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.handle(func(w http.ResponseWriter, r *http.Request) {
			testkit.AddLines(w.Header(), fresh)
			if r.URL.Path == "/large" {
				fmt.Fprint(w, strings.Repeat("x", 1<<20))
				return
			}
			testkit.Flush(w)
			<-r.Context().Done()
		})
		s.open("/large").Body.Close()

		var cancel context.CancelFunc
		s.ctx, cancel = context.WithTimeout(s.ctx, time.Second)
		defer cancel()
		_ = s.fails("/cancelled")
		testkit.Equal(s, "entries", s.entries(), 0)
	})
}

// In real time, since net/http waits on a mutex when Close meets a Read, which stops a virtual clock.
func TestCloseGivesUpOnAStalledBody(t *testing.T) {
	for _, protocol := range []testkit.Protocol{testkit.HTTP1, testkit.HTTP2} {
		s := newSite(t, protocol, cache.Config{})
		s.handle(func(w http.ResponseWriter, r *http.Request) {
			testkit.AddLines(w.Header(), fresh)
			testkit.Flush(w)
			<-r.Context().Done()
		})
		s.open("/stalled").Body.Close()

		resp := s.open("/interrupted")
		time.AfterFunc(20*time.Millisecond, func() { resp.Body.Close() })
		if _, err := io.ReadAll(resp.Body); err == nil {
			t.Error("a body closed during a Read ended cleanly")
		}
		testkit.Equal(t, "entries", s.entries(), 0)
	}
}

func TestCloseDoesNotTakeItsOwnInterruptionForTheEnd(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.answerLate(0, "the whole page")
		s.stack = s.layer.Wrap(testkit.Overtaking(s.base))
		start := time.Now()
		s.open("/").Body.Close()
		testkit.Equal(s, "the time that Close took", time.Since(start), 250*time.Millisecond)
		testkit.Equal(s, "entries", s.entries(), 0)
	})
}

func TestAReadDuringCloseTakesNothingFromTheEntry(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.answerLate(time.Millisecond, "the whole page")
		body := s.open("/").Body
		go body.Close()
		synctest.Wait()
		_, err := body.Read(make([]byte, 4))
		testkit.Equal(s, "the error", err, http.ErrBodyReadAfterClose)
		synctest.Sleep(time.Millisecond)
		s.get("/", hit, "the whole page")
	})
}

func TestAnOversizeBodyStreamsThroughAndRetiresTheOld(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.use(cache.Config{Store: testkit.Must(cache.NewMemoryStore(cache.MemoryConfig{MaxBodyBytes: 10}))})
		for _, large := range []string{strings.Repeat("declared", 10), strings.Repeat("undeclared", 1000)} {
			s.answer(200, "small", fresh)
			s.get("/", miss, "small")
			s.answer(200, large, fresh)
			s.get("/", miss, large, "Cache-Control: no-cache")
			testkit.Equal(s, "entries", s.entries(), 0)
		}
		testkit.Equal(s, "errors", len(s.events.Of(transport.EventCacheError)), 0)
	})
}

func TestAMisstatedLengthNeverStoresPartOfABody(t *testing.T) {
	for length, stored := range map[int64]int{0: 1, 512: 0, 700: 0, 2000: 1, 3000: 0} {
		story(t, cache.Config{}, func(s *site) {
			s.base = transport.RoundTripperFunc(func(*http.Request) (*http.Response, error) {
				body := io.NopCloser(io.MultiReader(strings.NewReader(strings.Repeat("x", 512)), strings.NewReader(strings.Repeat("x", 1488))))
				return &http.Response{StatusCode: http.StatusOK, ContentLength: length, Body: body}, nil
			})
			s.use(cache.Config{TTL: time.Hour})
			s.get("/", miss, strings.Repeat("x", 2000))
			testkit.Equal(s, fmt.Sprint("entries for a length of ", length), s.entries(), stored)
		})
	}
}
