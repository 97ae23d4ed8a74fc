package tripkit_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

func newKit(t *testing.T, config tripkit.Config) *tripkit.Kit {
	kit := testkit.Must(tripkit.New(config))
	t.Cleanup(func() { _ = kit.Close() })
	return kit
}

// A scene is a Kit before a real server, in virtual time.
type scene struct {
	*testing.T
	kit         *tripkit.Kit
	base, stack http.RoundTripper
	requests    atomic.Int64
	start       time.Time
}

// A script answers the nth request, counted from 1.
type script func(n int64, w http.ResponseWriter, r *http.Request)

func play(t *testing.T, config tripkit.Config, answer script, act func(s *scene)) {
	t.Helper()
	for _, protocol := range []testkit.Protocol{testkit.HTTP1, testkit.HTTP2} {
		synctest.Test(t, func(t *testing.T) {
			s := &scene{T: t, kit: newKit(t, config), start: time.Now()}
			s.base = testkit.Serve(t, protocol, func(w http.ResponseWriter, r *http.Request) { answer(s.requests.Add(1), w, r) })
			s.stack = s.kit.Wrap(s.base)
			act(s)
		})
	}
}

func (s *scene) get(path string, lines ...string) (testkit.Page, transport.Report) {
	s.Helper()
	page := testkit.Fetch(s, s.stack, testkit.Get(s.Context(), "http://site.test"+path, lines...))
	return page, transport.ReportOf(page.Response)
}

func (s *scene) expect(requests int64, elapsed time.Duration) {
	s.Helper()
	testkit.Equal(s, "requests at the origin", s.requests.Load(), requests)
	testkit.Equal(s, "time taken", time.Since(s.start).Round(100*time.Millisecond), elapsed)
}

func reply(w http.ResponseWriter, status int, body string, lines ...string) {
	testkit.AddLines(w.Header(), lines...)
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}

const fresh = "Cache-Control: max-age=60"

func TestEveryAttemptSpendsATokenAndNoHitDoes(t *testing.T) {
	config := tripkit.Config{Cache: cache.Config{TTL: time.Hour}, RateLimit: ratelimit.Config{Rate: 0.1}}
	play(t, config, func(n int64, w http.ResponseWriter, _ *http.Request) {
		reply(w, []int{503, 200}[n-1], "page")
	}, func(s *scene) {
		_, report := s.get("/")
		testkit.Equal(s, "attempts", report.Attempts, 2)
		testkit.Equal(s, "waited", report.Waited.Round(time.Second), 10*time.Second)
		for range 10 {
			_, report = s.get("/")
			testkit.Equal(s, "report", report, transport.Report{Cache: transport.CacheHit, Stored: true})
		}
		s.expect(2, 10*time.Second)

		counters := s.kit.Counters()
		testkit.Equal(s, "time throttled", counters.Throttled > 9*time.Second, true)
		counters.Throttled = 0
		testkit.Equal(s, "counters", counters, tripkit.Counters{Hits: 10, Misses: 1, BytesSaved: 40, Retries: 1})
	})
}

func TestWaitsOfRetryAndLimiterOverlap(t *testing.T) {
	play(t, tripkit.Config{}, func(n int64, w http.ResponseWriter, _ *http.Request) {
		reply(w, []int{429, 200}[n-1], "", "Retry-After: 30")
	}, func(s *scene) {
		page, _ := s.get("/")
		if waited := time.Since(s.start); page.StatusCode != http.StatusOK || waited < 30*time.Second || waited > 35*time.Second {
			s.Errorf("got %d after %v", page.StatusCode, waited)
		}
	})
}

func TestStoredQuotaFieldsBlockNobody(t *testing.T) {
	play(t, tripkit.Config{}, func(n int64, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			testkit.AddLines(w.Header(), "X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 10")
		}
		reply(w, 200, "", fresh)
	}, func(s *scene) {
		s.get("/stored")
		time.Sleep(20 * time.Second)
		page, _ := s.get("/stored")
		testkit.Equal(s, "X-From-Cache", page.Header.Get("X-From-Cache"), "1")
		s.get("/other")
		s.expect(2, 20*time.Second)
	})
}

func TestTheLimiterLearnsFromA304(t *testing.T) {
	play(t, tripkit.Config{}, func(n int64, w http.ResponseWriter, _ *http.Request) {
		if n == 2 {
			reply(w, 304, "", "X-RateLimit-Remaining: 0", "X-RateLimit-Reset: 10")
			return
		}
		reply(w, 200, "page", `ETag: "1"`)
	}, func(s *scene) {
		s.get("/")
		_, report := s.get("/")
		testkit.Equal(s, "report", report, transport.Report{Cache: transport.CacheRevalidated, Reason: "stale", Stored: true, Attempts: 1})
		if s.get("/other"); time.Since(s.start) < 10*time.Second {
			s.Errorf("went on after %v", time.Since(s.start))
		}
	})
}

func TestStaleStandsInOnlyWhenRetriesAreUsedUp(t *testing.T) {
	config := tripkit.Config{Retry: retry.Config{MaxAttempts: 3, BaseDelay: time.Second, NoJitter: true}}
	play(t, config, func(n int64, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			reply(w, 200, "page", "Cache-Control: max-age=0, stale-if-error=60")
			return
		}
		reply(w, 503, "down")
	}, func(s *scene) {
		s.get("/")
		page, report := s.get("/")
		testkit.Equal(s, "answer", fmt.Sprint(page.Text, " ", report.Cache, " ", report.Attempts), "page stale 3")
		s.expect(4, 3*time.Second)
	})
}

func TestARefreshGoesThroughTheLimiter(t *testing.T) {
	play(t, tripkit.Config{RateLimit: ratelimit.Config{Rate: 0.1}}, func(_ int64, w http.ResponseWriter, _ *http.Request) {
		reply(w, 200, "page", "Cache-Control: max-age=0, stale-while-revalidate=60")
	}, func(s *scene) {
		s.get("/")
		s.get("/")
		time.Sleep(9 * time.Second)
		s.expect(1, 9*time.Second)
		time.Sleep(2 * time.Second)
		s.expect(2, 11*time.Second)
	})
}

func TestACrowdMakesOneRequestForEachUser(t *testing.T) {
	play(t, tripkit.Config{Cache: cache.Config{TTL: time.Hour}}, func(_ int64, w http.ResponseWriter, r *http.Request) {
		time.Sleep(time.Second)
		reply(w, 200, r.Header.Get("Authorization"))
	}, func(s *scene) {
		var crowd sync.WaitGroup
		for i := range 200 {
			crowd.Go(func() {
				user := []string{"ann", "bob"}[i%2]
				page, _ := s.get("/me", "Authorization: "+user)
				testkit.Equal(s, "the page", page.Text, user)
			})
		}
		crowd.Wait()
		s.expect(2, time.Second)
		testkit.Equal(s, "coalesced", s.kit.Counters().Coalesced, 198)
	})
}

func TestAResumedDownloadIsStoredWhole(t *testing.T) {
	body := strings.Repeat("0123456789", 1000)
	play(t, tripkit.Config{}, func(n int64, w http.ResponseWriter, r *http.Request) {
		testkit.AddLines(w.Header(), fresh, `ETag: "1"`, "Accept-Ranges: bytes")
		if n == 1 {
			reply(w, 200, body[:4321], "Content-Length: 10000")
			testkit.Cut(w)
		}
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(body))
	}, func(s *scene) {
		for _, outcome := range []transport.CacheOutcome{transport.CacheMiss, transport.CacheHit} {
			page, report := s.get("/")
			testkit.Equal(s, "the page", page.Text, body)
			testkit.Equal(s, "outcome", report.Cache, outcome)
		}
	})
}

func TestCredentialsBelowTheKit(t *testing.T) {
	for name, wantRequests := range map[string]int64{"": 2, "ann": 1} {
		play(t, tripkit.Config{Identity: name}, func(_ int64, w http.ResponseWriter, _ *http.Request) {
			reply(w, 200, "", fresh, "Vary: Authorization")
		}, func(s *scene) {
			s.stack = s.kit.Wrap(transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
				req = req.Clone(req.Context())
				req.Header.Set("Authorization", "ann")
				return s.base.RoundTrip(req)
			}))
			for range 2 {
				_, report := s.get("/me")
				testkit.Equal(s, "warned", report.Warning != "", name == "")
			}
			s.expect(wantRequests, 0)
		})
	}
}

func TestTheGuardRefusesOnlyWhatArrived(t *testing.T) {
	play(t, tripkit.Config{}, func(n int64, w http.ResponseWriter, _ *http.Request) {
		reply(w, []int{503, 200}[n-1], "page")
	}, func(s *scene) {
		kit := newKit(s.T, tripkit.Config{Retry: retry.Config{MaxAttempts: 1}, Guard: dedupe.GuardConfig{Set: dedupe.NewMemorySet()}})
		s.stack = kit.Wrap(s.base)
		s.get("/")
		s.get("/")
		if _, err := testkit.Try(s.stack, testkit.Get(s.Context(), "http://site.test/")); !errors.Is(err, dedupe.ErrSeen) {
			s.Errorf("got %v", err)
		}
		testkit.Equal(s, "duplicates", kit.Counters().Duplicates, 1)
	})
}

func TestNoSecretReachesTheLog(t *testing.T) {
	var log bytes.Buffer
	logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	play(t, tripkit.Config{Observer: transport.LogTo(logger)}, func(n int64, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			testkit.Cut(w)
		}
		reply(w, 429, "", "Retry-After: 3600")
	}, func(s *scene) {
		var err error
		for range 3 {
			_, err = testkit.Try(s.stack, testkit.Get(s.Context(), "http://ann:hush@site.test/?api_key=hush", "Authorization: hush"))
			fmt.Fprintln(&log, err)
		}
		if !errors.Is(err, transport.ErrRefused) || !strings.Contains(log.String(), "api_key=REDACTED") || strings.Contains(log.String(), "hush") {
			s.Errorf("the log:\n%s", &log)
		}
	})
}

func TestClientKeepsWhatTheOldOneHad(t *testing.T) {
	play(t, tripkit.Config{}, func(_ int64, w http.ResponseWriter, _ *http.Request) { reply(w, 503, "") }, func(s *scene) {
		stop := errors.New("stop")
		existing := &http.Client{
			Transport: s.base, Jar: testkit.Must(cookiejar.New(nil)), Timeout: time.Hour,
			CheckRedirect: func(*http.Request, []*http.Request) error { return stop },
		}
		client := s.kit.Client(s.kit.Client(existing))
		if client.Jar != existing.Jar || client.Timeout != time.Hour || !errors.Is(client.CheckRedirect(nil, nil), stop) || existing.Transport != s.base {
			s.Errorf("got %+v from %+v", client, existing)
		}
		testkit.Must(client.Get("http://site.test/")).Body.Close()
		testkit.Equal(s, "attempts after wrapping twice", s.requests.Load(), 4)
		testkit.Equal(s, "a nil client has a transport", s.kit.Client(nil).Transport != nil, true)
		testkit.Equal(s, "closing twice", errors.Join(s.kit.Close(), s.kit.Close()), nil)
	})
}

func TestABadConfigNamesItsField(t *testing.T) {
	for field, config := range map[string]tripkit.Config{
		"CacheDir":    {CacheDir: "go.mod"},
		"Cache.Store": {CacheDir: t.TempDir(), Cache: cache.Config{Store: &cache.MemoryStore{}}},
		"Disk":        {Disk: diskstore.Config{MaxBytes: 1}},
		"TTL":         {Cache: cache.Config{TTL: -1}},
		"MaxAttempts": {Retry: retry.Config{MaxAttempts: -1}},
		"Rate":        {RateLimit: ratelimit.Config{Rate: -1}},
		"MaxBuffer":   {Coalesce: dedupe.CoalescerConfig{MaxBuffer: -1}},
		"AckTimeout":  {Guard: dedupe.GuardConfig{Set: dedupe.NewMemorySet(), AckTimeout: -1}},
	} {
		if _, err := tripkit.New(config); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v", field, err)
		}
	}
}

func TestTimeInTheQueueIsNotPartOfAnAttempt(t *testing.T) {
	config := tripkit.Config{Retry: retry.Config{AttemptTimeout: time.Second, MaxAttempts: 1}, RateLimit: ratelimit.Config{Rate: 0.1}}
	play(t, config, func(int64, http.ResponseWriter, *http.Request) {}, func(s *scene) {
		s.get("/a")
		s.get("/b")
		s.expect(2, 10*time.Second)
	})
}

func TestTimeSpentWaitingToSendIsNotAge(t *testing.T) {
	play(t, tripkit.Config{}, func(n int64, w http.ResponseWriter, _ *http.Request) {
		if n == 1 {
			reply(w, 429, "", "Retry-After: 90")
		} else {
			reply(w, 200, "page", fresh)
		}
	}, func(s *scene) {
		s.get("/")
		_, report := s.get("/")
		testkit.Equal(s, "outcome", report.Cache, transport.CacheHit)
	})
}

func TestAWriteThatWasRepeatedMayHaveHappened(t *testing.T) {
	play(t, tripkit.Config{}, func(n int64, w http.ResponseWriter, _ *http.Request) {
		switch n {
		case 1:
			reply(w, 200, "old", fresh)
		case 2:
			reply(w, 500, "")
		default:
			reply(w, 404, "gone")
		}
	}, func(s *scene) {
		s.get("/page")
		testkit.Fetch(s, s.stack, testkit.Request(s.Context(), http.MethodDelete, "http://site.test/page", nil))
		page, _ := s.get("/page")
		testkit.Equal(s, "body", page.Text, "gone")
	})
}
