package tripkit_test

import (
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

// following returns a base that adds header lines and follows redirects, as one around an http.Client does.
func following(base http.RoundTripper, lines ...string) http.RoundTripper {
	client := &http.Client{Transport: base}
	return transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		req = req.Clone(req.Context())
		testkit.AddLines(req.Header, lines...)
		return client.Do(req)
	})
}

func TestCredentialsThatOnlyTheFirstHopCarriedAreNoticed(t *testing.T) {
	play(t, tripkit.Config{}, func(_ int64, w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/export" {
			reply(w, 302, "", "Location: http://files.test/of/"+r.Header.Get("Authorization"))
		} else {
			reply(w, 200, r.URL.Path, fresh)
		}
	}, func(s *scene) {
		for _, user := range []string{"ann", "bob"} {
			s.stack = s.kit.Wrap(following(s.base, "Authorization: "+user))
			for range 2 {
				page, report := s.get("/export")
				testkit.Equal(s, "body", page.Text, "/of/"+user)
				testkit.Equal(s, "a warning", report.Warning != "", true)
			}
		}
	})
}

func TestTheEndOfARedirectBelowIsNotTakenForItsStart(t *testing.T) {
	play(t, tripkit.Config{}, func(n int64, w http.ResponseWriter, r *http.Request) {
		switch {
		case n == 1:
			reply(w, 200, "old", `ETag: "1"`)
		case r.URL.Path == "/next":
			time.Sleep(time.Second)
			reply(w, 302, "", "Location: /job/"+strconv.FormatInt(n, 10), "Cache-Control: no-store")
		case r.Header.Get("If-None-Match") == `"1"`:
			reply(w, 304, "", `ETag: "1"`, fresh)
		default:
			reply(w, 200, r.URL.Path, `ETag: "1"`, fresh)
		}
	}, func(s *scene) {
		s.stack = s.kit.Wrap(following(s.base))
		s.get("/next")
		var jobs sync.Map
		take := func() {
			page, report := s.get("/next")
			if _, again := jobs.LoadOrStore(page.Text, true); again || !strings.HasPrefix(page.Text, "/job/") {
				s.Errorf("got %q, which is old", page.Text)
			}
			testkit.Equal(s, "reason", report.Reason, "the base followed a redirect")
		}
		var crowd sync.WaitGroup
		crowd.Go(take)
		crowd.Go(take)
		crowd.Wait()
		take()
	})
}

func TestAWriteCountsWhateverItsRedirectEndsIn(t *testing.T) {
	play(t, tripkit.Config{}, func(n int64, w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost:
			reply(w, 303, "", "Location: /gone")
		case r.URL.Path == "/gone":
			reply(w, 404, "")
		default:
			reply(w, 200, strconv.FormatInt(n, 10), fresh)
		}
	}, func(s *scene) {
		s.stack = s.kit.Wrap(following(s.base))
		s.get("/page")
		testkit.Fetch(s, s.stack, testkit.Request(s.Context(), http.MethodPost, "http://site.test/page", nil))
		page, _ := s.get("/page")
		testkit.Equal(s, "body", page.Text, "4")
	})
}

func TestABaseThatReturnsNothingIsAnError(t *testing.T) {
	stack := newKit(t, tripkit.Config{}).Wrap(transport.RoundTripperFunc(func(*http.Request) (resp *http.Response, err error) { return resp, err }))
	if _, err := testkit.Try(stack, testkit.Get(t.Context(), "http://site.test/")); err == nil || !strings.Contains(err.Error(), "neither a response nor an error") {
		t.Errorf("got the error %v", err)
	}
}

func TestAPostIsNotRepeatedForWhatItsRedirectMet(t *testing.T) {
	for _, target := range []string{"http://site.test/receipt", "http://down.test/receipt"} {
		var posts atomic.Int64
		play(t, tripkit.Config{}, func(_ int64, w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				posts.Add(1)
				reply(w, 303, "", "Location: "+target)
			} else {
				reply(w, 429, "", "Retry-After: 1")
			}
		}, func(s *scene) {
			stack := s.kit.Wrap(following(transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
				if req.URL.Host == "down.test" {
					return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
				}
				return s.base.RoundTrip(req)
			})))
			_, _ = testkit.Try(stack, testkit.Request(s.Context(), http.MethodPost, "http://site.test/orders", nil))
			testkit.Equal(s, "orders", posts.Swap(0), 1)
		})
	}
}

func TestARedirectToAnotherHostLeavesTheFirstAsItWas(t *testing.T) {
	play(t, tripkit.Config{}, func(_ int64, w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/page":
			reply(w, 200, "page", fresh)
		case "/download":
			reply(w, 302, "", "Location: http://files.test/file?signature=1")
		default:
			reply(w, 429, "", "Retry-After: 3600")
		}
	}, func(s *scene) {
		s.stack = s.kit.Wrap(following(s.base))
		for _, path := range []string{"/download", "/page", "/page"} {
			s.get(path, "Authorization: Bearer ann")
		}
		s.expect(3, 0)
	})
}
