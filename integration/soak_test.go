package integration

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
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

var (
	soakSteps = flag.Int("soak.steps", 150, "requests by each worker")
	soakSeed  = flag.Uint64("soak.seed", 1, "the seed of the faults and the requests")
)

const soakWorkers = 16

func TestSoak(t *testing.T) {
	for _, protocol := range []testkit.Protocol{testkit.HTTP1, testkit.HTTP2} {
		t.Run(string(protocol), func(t *testing.T) {
			testkit.NoLeaks(t)
			origin := unstarted(t, (&badSite{random: rand.New(rand.NewPCG(*soakSeed, 0))}).serve)
			origin.EnableHTTP2, origin.Config.ErrorLog = protocol == testkit.HTTP2, log.New(io.Discard, "", 0)
			origin.StartTLS()
			soak(t, origin)
		})
	}
}

func soak(t *testing.T, origin *site) {
	var mu sync.Mutex
	events, dir := map[transport.Kind]int{}, t.TempDir()
	seen := testkit.Must(dedupe.OpenFile(filepath.Join(dir, "seen")))
	defer seen.Close()
	kit := newKit(t, tripkit.Config{
		CacheDir:  dir,
		Disk:      diskstore.Config{MaxBytes: 2 << 20, MemoryBytes: 256 << 10},
		Retry:     retry.Config{AttemptTimeout: 150 * time.Millisecond, NoBudget: true},
		RateLimit: ratelimit.Config{Rate: 5000, MaxInFlight: 12},
		Coalesce:  dedupe.CoalescerConfig{MaxBuffer: 32 << 10},
		Guard:     dedupe.GuardConfig{Set: seen, TTL: time.Second},
		Observer: func(_ context.Context, e transport.Event) {
			mu.Lock()
			defer mu.Unlock()
			if events[e.Kind]++; e.Kind == transport.EventCacheError && e.Reason != "refresh" || e.Kind == transport.EventGuardError {
				t.Errorf("%s: %s: %v", e.Kind, e.Reason, e.Err)
			}
		},
	})
	var group sync.WaitGroup
	var checked atomic.Int64
	for worker := range uint64(soakWorkers) {
		v := visitor{t, kit.Client(origin.Client()), origin.URL, rand.New(rand.NewPCG(*soakSeed, worker+1))}
		group.Go(func() {
			for range *soakSteps {
				if v.step() {
					checked.Add(1)
				}
			}
		})
	}
	group.Wait()
	testkit.Equal(t, "closing", kit.Close(), nil)
	testkit.Equal(t, "spools left", len(testkit.Must(filepath.Glob(dir+"/tripkit/*/tmp/*"))), 0)

	mu.Lock()
	counts := maps.Clone(events)
	mu.Unlock()
	t.Logf("%d whole bodies were checked, of %d requests; events: %v", checked.Load(), soakWorkers**soakSteps, counts)
	for _, kind := range []transport.Kind{transport.EventCacheHit, transport.EventCacheRevalidated, transport.EventRetry, transport.EventMarked} {
		testkit.Equal(t, fmt.Sprint("the soak reached ", kind), counts[kind] > 0, true)
	}
}

type visitor struct {
	*testing.T
	client *http.Client
	site   string
	random *rand.Rand
}

func (v visitor) oneIn(n int) bool { return v.random.IntN(n) == 0 }

// step makes one request, and reports whether a whole body came. A failure is allowed,
// but never a wrong byte, or a short body with no error.
func (v visitor) step() (whole bool) {
	page, user := min(v.random.IntN(soakPages), v.random.IntN(soakPages)), []string{"", "ann", "bob", "cat"}[v.random.IntN(4)]
	ctx, cancel := context.WithTimeout(v.Context(), time.Minute)
	defer cancel()
	if v.oneIn(10) {
		defer time.AfterFunc(time.Duration(v.random.IntN(5000))*time.Microsecond, cancel).Stop()
	}
	if !v.oneIn(5) {
		ctx = dedupe.WithBypass(ctx)
	}
	if v.oneIn(30) {
		ctx = cache.WithMode(ctx, cache.Refresh)
	}
	req, from := testkit.Get(ctx, fmt.Sprint(v.site, "/", page)), 0
	if user != "" {
		req.Header.Set("Authorization", user)
	}
	if v.oneIn(40) {
		req.Method = http.MethodPut
	} else if v.oneIn(15) {
		req.Header.Set("Range", "bytes=300-")
	}
	resp, err := v.client.Do(req)
	if err != nil {
		testkit.Equal(v, "a request hung", ctx.Err() == context.DeadlineExceeded, false)
		return false
	}
	defer resp.Body.Close()
	if req.Method == http.MethodPut || resp.StatusCode/100 != 2 {
		return false
	} else if resp.StatusCode == http.StatusPartialContent {
		from = 300
	}
	want := content(page, testkit.Must(strconv.Atoi(strings.Trim(resp.Header.Get("ETag"), `"`))), user)[from:]
	var body io.Reader = resp.Body
	if v.oneIn(15) { // it leaves early
		want = want[:v.random.IntN(len(want)+1)]
		body = io.LimitReader(body, int64(len(want)))
	}
	got, err := io.ReadAll(body)
	if !bytes.HasPrefix(want, got) || err == nil && len(got) != len(want) || ctx.Err() == context.DeadlineExceeded {
		v.Errorf("page %d for %q: %d of %d bytes, error %v, %+v", page, user, len(got), len(want), err, transport.ReportOf(resp))
	}
	return err == nil
}
