package tripkit_test

import (
	"net/http"
	"net/http/cookiejar"
	"sync"
	"testing"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

func TestTheJarHearsOfEveryNewSession(t *testing.T) {
	for name, rotation := range map[string]int{"in a failed attempt": 503, "in a revalidation": 200} {
		t.Run(name, func(t *testing.T) {
			play(t, tripkit.Config{}, func(n int64, w http.ResponseWriter, r *http.Request) {
				switch n {
				case 1:
					reply(w, 200, "", "Set-Cookie: session=old")
				case 2:
					reply(w, 200, "", "Cache-Control: max-age=1, stale-while-revalidate=600")
				case 3:
					reply(w, rotation, "", "Set-Cookie: session=new", "Set-Cookie: signature=1")
				default:
					reply(w, 200, r.Header.Get("Cookie"))
				}
			}, func(s *scene) {
				client := &http.Client{Transport: s.stack, Jar: testkit.Must(cookiejar.New(nil))}
				s.stack = transport.RoundTripperFunc(client.Do)
				for _, path := range []string{"/login", "/feed", "/feed"} {
					s.get(path)
					time.Sleep(time.Minute)
				}
				page, _ := s.get("/me")
				testkit.Equal(s, "the cookie that is sent", page.Text, "session=new; signature=1")
			})
		})
	}
}

func TestANewCookieOnAFailedAttemptKeepsNoCrowdApart(t *testing.T) {
	play(t, tripkit.Config{}, func(n int64, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			reply(w, 503, "", "Set-Cookie: balancer=1", "Retry-After: 1")
		} else {
			reply(w, 200, "page", fresh)
		}
	}, func(s *scene) {
		var crowd sync.WaitGroup
		for range 10 {
			crowd.Go(func() {
				page, _ := s.get("/")
				testkit.Equal(s, "cookies", len(page.Cookies()), 0)
			})
		}
		crowd.Wait()
		s.expect(2, time.Second)
	})
}
