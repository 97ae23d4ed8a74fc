package integration

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-github/v93/github"
	"golang.org/x/oauth2"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

const hourlyQuota = 5

// A hub keeps quotas as GitHub documents them, and leaves out Vary so that nothing but
// the identity keeps users apart.
type hub struct {
	mu       sync.Mutex
	reset    time.Time
	used     map[string]int
	refusals int
}

func (h *hub) serve(w http.ResponseWriter, r *http.Request) {
	time.Sleep(50 * time.Millisecond)
	h.mu.Lock()
	defer h.mu.Unlock()
	if !time.Now().Before(h.reset) {
		h.reset, h.used = time.Now().Add(time.Hour), map[string]int{}
	}
	user := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	status, body, tag := http.StatusOK, fmt.Sprintf(`{"login":%q}`, user), fmt.Sprintf(`"%s"`, user)
	switch {
	case r.URL.Path == "/users/hasty" && h.refusals == 0:
		status, body = http.StatusForbidden, `{"message":"You have exceeded a secondary rate limit."}`
	case r.Header.Get("If-None-Match") == tag:
		status, body = http.StatusNotModified, ""
	case h.used[user] >= hourlyQuota:
		status, body = http.StatusForbidden, `{"message":"API rate limit exceeded"}`
	default:
		h.used[user]++
	}
	if status == http.StatusForbidden {
		h.refusals++
	} else {
		testkit.AddLines(w.Header(), "Cache-Control: private, max-age=60", "ETag: "+tag)
	}
	testkit.Answer(w, status, "X-RateLimit-Resource: core", fmt.Sprint("X-RateLimit-Limit: ", hourlyQuota),
		fmt.Sprint("X-RateLimit-Remaining: ", hourlyQuota-h.used[user]), fmt.Sprint("X-RateLimit-Reset: ", h.reset.Unix()))
	fmt.Fprint(w, body)
}

func withToken(user string, base http.RoundTripper) http.RoundTripper {
	return &oauth2.Transport{Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: user}), Base: base}
}

var stackings = map[string]func(kit *tripkit.Kit, user string, base http.RoundTripper) http.RoundTripper{
	"oauth2 above": func(kit *tripkit.Kit, user string, base http.RoundTripper) http.RoundTripper {
		return withToken(user, kit.Wrap(base))
	},
	"oauth2 below": func(kit *tripkit.Kit, user string, base http.RoundTripper) http.RoundTripper {
		return transport.Chain(withToken(user, base), transport.Identity(user), kit)
	},
	"oauth2 below, unnamed": func(kit *tripkit.Kit, user string, base http.RoundTripper) http.RoundTripper {
		return kit.Wrap(withToken(user, base))
	},
}

// eachStacking gives a story the login that a user is told for a name, "" being their own.
func eachStacking(t *testing.T, story func(t *testing.T, h *hub, ask func(user, name string) string)) {
	for name, stacking := range stackings {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := &hub{}
				base := testkit.Serve(t, testkit.HTTP1, h.serve)
				kit := newKit(t, tripkit.Config{
					Retry:     retry.Config{MaxWait: 65 * time.Minute},
					RateLimit: ratelimit.Config{MaxWait: 65 * time.Minute},
				})
				clients := map[string]*github.Client{}
				for _, user := range []string{"ann", "bob"} {
					clients[user] = testkit.Must(github.NewClient(github.WithTransport(stacking(kit, user, base)),
						github.WithDisableRateLimitCheck(), github.WithURLs(new("http://api.github.test/"), nil)))
				}
				story(t, h, func(user, name string) string {
					found, _, err := clients[user].Users.Get(t.Context(), name)
					testkit.Equal(t, "the error", err, nil)
					return found.GetLogin()
				})
			})
		})
	}
}

func TestTwoUsersNeverSeeEachOthersData(t *testing.T) {
	eachStacking(t, func(t *testing.T, _ *hub, ask func(user, name string) string) {
		for _, rest := range []time.Duration{0, time.Second, time.Hour} { // in flight, fresh, and revalidated
			time.Sleep(rest)
			var group sync.WaitGroup
			for _, user := range []string{"ann", "bob", "ann", "bob"} {
				group.Go(func() { testkit.Equal(t, "the login", ask(user, ""), user) })
			}
			group.Wait()
		}
	})
}

func TestConditionalRequestsSaveQuota(t *testing.T) {
	eachStacking(t, func(t *testing.T, h *hub, ask func(user, name string) string) {
		for range 4 {
			ask("ann", "")
			time.Sleep(2 * time.Minute)
		}
		if strings.Contains(t.Name(), "unnamed") {
			testkit.Equal(t, "quota used, as nothing may be stored", h.used["ann"], 4)
		} else {
			testkit.Equal(t, "quota used", h.used["ann"], 1)
		}
	})
}

func TestTheHourlyLimitIsWaitedOutAndHoldsUpNobodyElse(t *testing.T) {
	eachStacking(t, func(t *testing.T, h *hub, ask func(user, name string) string) {
		start := time.Now()
		for i := range hourlyQuota {
			ask("ann", fmt.Sprint(i))
		}
		ask("bob", "")
		testkit.Equal(t, "another user went at once", time.Since(start) < time.Second, true)
		ask("ann", "one more")
		testkit.Equal(t, "the wait", time.Since(start).Round(time.Minute), time.Hour)
		testkit.Equal(t, "refusals", h.refusals, 0)
	})
}

func TestASecondaryLimitIsWaitedOut(t *testing.T) {
	eachStacking(t, func(t *testing.T, h *hub, ask func(user, name string) string) {
		start := time.Now()
		testkit.Equal(t, "the login", ask("ann", "hasty"), "ann")
		testkit.Equal(t, "the wait", time.Since(start).Round(time.Second), time.Minute)
		testkit.Equal(t, "refusals", h.refusals, 1)
	})
}
