package dedupe_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

const fresh = "Cache-Control: max-age=60"

// numbering answers after a second, with the number of the request.
func numbering(lines ...string) http.HandlerFunc {
	var requests atomic.Int32
	return func(w http.ResponseWriter, _ *http.Request) {
		number := requests.Add(1)
		time.Sleep(time.Second)
		testkit.Answer(w, http.StatusOK, lines...)
		fmt.Fprint(w, number)
	}
}

// together starts the requests in order, at one instant.
func together(stack http.RoundTripper, requests ...*http.Request) (pages []testkit.Page, errs []error) {
	pages, errs = make([]testkit.Page, len(requests)), make([]error, len(requests))
	var group sync.WaitGroup
	for i, req := range requests {
		group.Go(func() { pages[i], errs[i] = testkit.Try(stack, req) })
		synctest.Wait()
	}
	group.Wait()
	return pages, errs
}

func gets(t *testing.T, n int) (requests []*http.Request) {
	for range n {
		requests = append(requests, testkit.Get(t.Context(), page))
	}
	return requests
}

func TestACrowdMakesOneRequestAndEachGetsAResponseOfItsOwn(t *testing.T) {
	testkit.EachProtocol(t, func(t *testing.T, protocol testkit.Protocol) {
		site, requests := serveOver(t, protocol, numbering(fresh)), gets(t, 200)
		for i, req := range requests {
			req.Header.Set("X-Request-Id", strconv.Itoa(i))
		}
		pages, errs := together(site.under(coalescerOf(dedupe.CoalescerConfig{})), requests...)
		site.got(t, 1)
		for i, got := range pages {
			check(t, errs[i])
			testkit.Equal(t, "the body and the header", got.Text+got.Header.Get("Cache-Control"), "1max-age=60")
			testkit.Equal(t, "shared", transport.ReportOf(got.Response).Shared, i > 0)
			got.Header["Cache-Control"][0] = "scribbled"
		}
	})
}

func TestRequestsThatDifferAreNotJoined(t *testing.T) {
	var setting transport.Override[int]
	for name, change := range map[string]func(*http.Request){
		"query":         func(r *http.Request) { r.URL.RawQuery = "a" },
		"host":          func(r *http.Request) { r.Host = "other.test" },
		"method":        func(r *http.Request) { r.Method = http.MethodHead },
		"token":         func(r *http.Request) { r.Header.Set("Authorization", "b") },
		"cookie":        func(r *http.Request) { r.Header.Set("Cookie", "a=b") },
		"range":         func(r *http.Request) { r.Header.Set("Range", "bytes=0-0") },
		"validator":     func(r *http.Request) { r.Header.Set("If-None-Match", `"1"`) },
		"a second line": func(r *http.Request) { r.Header.Add("Accept", "text/b") },
		"identity":      func(r *http.Request) { *r = *r.WithContext(transport.WithIdentity(r.Context(), "bob")) },
		"override":      func(r *http.Request) { *r = *r.WithContext(setting.With(r.Context(), 1)) },
	} {
		inBubble(t, name, func(t *testing.T) {
			site := serve(t, numbering(fresh))
			a, b := testkit.Get(t.Context(), page, "Accept: text/a"), testkit.Get(t.Context(), page, "Accept: text/a")
			change(b)
			together(site.under(coalescerOf(dedupe.CoalescerConfig{ShareAll: true})), a, b)
			site.got(t, 2)
		})
	}
}

func TestSomeRequestsAreNeverJoined(t *testing.T) {
	for _, c := range []struct{ method, body, line string }{
		{http.MethodPost, "", "A: b"}, {http.MethodGet, "query", "A: b"}, {http.MethodGet, "", "Cache-Control: no-cache"},
		{http.MethodGet, "", "Cache-Control: no-store"}, {http.MethodGet, "", "Pragma: no-cache"},
		{http.MethodGet, "", "Upgrade: websocket"}, {http.MethodGet, "", "Accept: text/event-stream"},
	} {
		inBubble(t, fmt.Sprint(c), func(t *testing.T) {
			site := serve(t, numbering(fresh))
			request := func() *http.Request {
				return testkit.Request(t.Context(), c.method, page, strings.NewReader(c.body), c.line)
			}
			together(site.under(coalescerOf(dedupe.CoalescerConfig{ShareAll: true})), request(), request())
			site.got(t, 2)
		})
	}
}

func TestOnlyWhatACacheCouldReuseIsShared(t *testing.T) {
	for lines, want := range map[string]struct{ byDefault, withShareAll int32 }{
		fresh: {1, 1}, `ETag: "1"`: {1, 1}, "A: nonce": {3, 1}, `ETag: "1"|Cache-Control: no-store`: {3, 1}, fresh + "|Vary: *": {3, 1},
		fresh + "|Set-Cookie: session=new": {3, 3}, fresh + "|Content-Type: text/event-stream": {3, 3},
	} {
		for shareAll, want := range map[bool]int32{false: want.byDefault, true: want.withShareAll} {
			inBubble(t, fmt.Sprint(lines, shareAll), func(t *testing.T) {
				site := serve(t, numbering(strings.Split(lines, "|")...))
				pages, _ := together(site.under(coalescerOf(dedupe.CoalescerConfig{ShareAll: shareAll})), gets(t, 3)...)
				site.got(t, want)
				testkit.Equal(t, "the followers' bodies differ", pages[1].Text != pages[2].Text, want == 3)
			})
		}
	}
}

func TestAKeyThatCouldNotBeSharedSkipsTheWaitForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stack := serve(t, numbering()).under(coalescerOf(dedupe.CoalescerConfig{}))
		var took []time.Duration
		for _, rest := range []time.Duration{0, 0, time.Hour} {
			time.Sleep(rest)
			start := time.Now()
			together(stack, gets(t, 3)...)
			took = append(took, time.Since(start))
		}
		testkit.Equal(t, "the times", fmt.Sprint(took), "[2s 1s 2s]")
	})
}

func TestResponsesToHiddenCredentialsAreNotShared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for name, want := range map[string]int32{"": 3, "ann": 1} {
			site := serve(t, numbering(fresh))
			pages, _ := together(site.under(coalescerOf(dedupe.CoalescerConfig{Identity: name}), addingToken), gets(t, 3)...)
			site.got(t, want)
			testkit.Equal(t, "a warning", transport.ReportOf(pages[0].Response).Warning != "", name == "")
		}
	})
}

func TestAReadAfterAWriteDoesNotJoinOneFromBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reads := numbering(fresh)
		site := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				reads(w, r)
			}
		})
		requests := slices.Insert(gets(t, 3), 1, testkit.Request(t.Context(), http.MethodPut, page, nil))
		pages, _ := together(site.under(coalescerOf(dedupe.CoalescerConfig{})), requests...)
		testkit.Equal(t, "the bodies", pages[0].Text+pages[2].Text+pages[3].Text, "122")
	})
}

func TestTheFetchOutlivesItsFirstCallerAndEndsWithItsLast(t *testing.T) {
	testkit.EachProtocol(t, func(t *testing.T, protocol testkit.Protocol) {
		var abandoned atomic.Int32
		site := serveOver(t, protocol, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", `"1"`)
			for _, part := range []string{"first ", "second"} {
				select {
				case <-time.After(2 * time.Second):
					io.WriteString(w, part)
					testkit.Flush(w)
				case <-r.Context().Done():
					abandoned.Add(1)
					return
				}
			}
		})
		stack := site.under(coalescerOf(dedupe.CoalescerConfig{}))
		leaving := func(after time.Duration) *http.Request {
			ctx, cancel := context.WithTimeout(t.Context(), after)
			t.Cleanup(cancel)
			return testkit.Get(ctx, page)
		}
		for i, after := range []time.Duration{time.Second, 3 * time.Second} { // before the header, and in mid-body
			pages, errs := together(stack, leaving(after), leaving(time.Hour))
			wantError(t, errs[0], context.DeadlineExceeded)
			testkit.Equal(t, "the other's body", pages[1].Text, "first second")

			together(stack, leaving(after), leaving(after))
			synctest.Wait()
			testkit.Equal(t, "abandoned fetches", abandoned.Load(), int32(i+1))
		}
		site.got(t, 4)
	})
}

func TestAFailureIsNotShared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var failed atomic.Bool
		site := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if time.Sleep(time.Second); !failed.Swap(true) {
				panic(http.ErrAbortHandler)
			}
			hello(w, r)
		})
		pages, errs := together(site.under(coalescerOf(dedupe.CoalescerConfig{})), gets(t, 2)...)
		testkit.Equal(t, "the leader failed", errs[0] != nil, true)
		testkit.Equal(t, "the follower's body", pages[1].Text, "hello")
	})
}

func TestAHostThatSharesNothingForLongGetsOneCallerAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shareable, personal := numbering(`ETag: "1"`), numbering()
		site := serve(t, func(w http.ResponseWriter, r *http.Request) {
			map[bool]http.HandlerFunc{true: shareable, false: personal}[r.URL.RawQuery == ""](w, r)
		})
		stack := site.under(coalescerOf(dedupe.CoalescerConfig{}))
		for i := range 32 {
			expect(t, stack, fmt.Sprint(page, "?", i), nil)
		}
		together(stack, gets(t, 50)...)
		site.got(t, 32+2)
		together(stack, gets(t, 50)...)
		site.got(t, 32+3)
	})
}

func TestAHostThatSharesNothingForLongKeepsNoCrowdWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stack := serve(t, numbering()).under(coalescerOf(dedupe.CoalescerConfig{}))
		for i := range 40 {
			expect(t, stack, fmt.Sprint(page, "?", i), nil)
		}
		began := time.Now()
		expect(t, stack, page, nil)
		alone := time.Since(began)
		together(stack, gets(t, 50)...)
		testkit.Equal(t, "the time for one caller and then a crowd", time.Since(began), 2*alone)
	})
}

func TestAScoutThatFailsLeavesTheNextCrowdItsTwoFetches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked atomic.Int32
		shareable, personal := numbering(`ETag: "1"`), numbering()
		site := serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.RawQuery != "":
				personal(w, r)
			case asked.Add(1) == 1:
				w.WriteHeader(http.StatusServiceUnavailable)
			default:
				shareable(w, r)
			}
		})
		stack := site.under(coalescerOf(dedupe.CoalescerConfig{}))
		for i := range 3000 { // more URLs than it has room to remember
			expect(t, stack, fmt.Sprint(page, "?", i), nil)
		}
		expect(t, stack, page, nil)
		together(stack, gets(t, 50)...)
		site.got(t, 3000+1+2)
	})
}

func TestARequestNeverWaitsForItsOwnFetch(t *testing.T) {
	testkit.EachProtocol(t, func(t *testing.T, protocol testkit.Protocol) {
		site, coalescer := serveOver(t, protocol, numbering(fresh)), coalescerOf(dedupe.CoalescerConfig{})
		pages, errs := together(coalescer.Wrap(site.under(coalescer)), gets(t, 3)...)
		for i, page := range pages {
			testkit.Equal(t, "error", errs[i], nil)
			testkit.Equal(t, "the request that it came from", page.Text, "1")
		}
	})
}
