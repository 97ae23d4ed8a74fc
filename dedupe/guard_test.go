package dedupe_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

func TestOnlyAFinalAnswerIsMarked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stack := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(testkit.Must(strconv.Atoi(r.URL.RawQuery)))
		}).under(guardOf(dedupe.GuardConfig{}))
		for want, statuses := range map[error]string{dedupe.ErrSeen: "200 201 203 204 404 410", nil: "202 206 304 400 401 403 429 500 503"} {
			for status := range strings.FieldsSeq(statuses) {
				expect(t, stack, page+"?"+status, nil)
				expect(t, stack, page+"?"+status, want)
			}
		}
	})
}

func TestAPageThatDidNotArriveWholeIsFetchedAgain(t *testing.T) {
	for name, spoil := range map[string]func(resp *http.Response, cancel func()){
		"cut":       func(resp *http.Response, _ func()) { io.Copy(io.Discard, resp.Body) },
		"unread":    func(resp *http.Response, _ func()) { resp.Body.Close() },
		"half read": func(resp *http.Response, _ func()) { _, _ = resp.Body.Read(make([]byte, 2)); resp.Body.Close() },
		"cancelled": func(_ *http.Response, cancel func()) { cancel() },
	} {
		inBubble(t, name, func(t *testing.T) {
			stack := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Header["X-Reset"] != nil {
					panic(http.ErrAbortHandler)
				}
				if hello(w, r); r.Header["X-Cut"] != nil && name == "cut" {
					testkit.Cut(w)
				}
			}).under(guardOf(dedupe.GuardConfig{}))
			expect(t, stack, page, io.EOF, "X-Reset: 1")

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			resp := testkit.Must(stack.RoundTrip(testkit.Get(ctx, page, "X-Cut: 1")))
			expect(t, stack, page, dedupe.ErrBusy)
			spoil(resp, cancel)
			synctest.Wait()
			expect(t, stack, page, nil)
			expect(t, stack, page, dedupe.ErrSeen)
		})
	}
}

func TestADecoderThatStopsAtTheEndOfItsValueHasReadThePage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stack := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			io.WriteString(w, "{}")
			testkit.Flush(w)
			io.WriteString(w, "\n")
		}).under(guardOf(dedupe.GuardConfig{}))
		resp := open(t, stack)
		check(t, json.NewDecoder(resp.Body).Decode(new(any)))
		check(t, resp.Body.Close())
		expect(t, stack, page, dedupe.ErrSeen)
	})
}

func TestWithAcknowledgeOnlyAckMarks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stack := serve(t, hello).under(guardOf(dedupe.GuardConfig{Acknowledge: true}))
		first := expect(t, stack, page, nil)
		expect(t, stack, page, dedupe.ErrBusy)
		dedupe.Release(first.Response)

		expect(t, stack, page, nil)
		time.Sleep(11 * time.Minute) // never acknowledged

		third := expect(t, through(&http.Client{Transport: stack, Timeout: time.Second}), page, nil)
		time.Sleep(time.Minute)
		check(t, dedupe.Ack(third.Response))
		dedupe.Release(third.Response)
		expect(t, stack, page, dedupe.ErrSeen)
	})
}

func TestAckMarksNoFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := dedupe.NewMemorySet()
		stack := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.RawQuery == "cut" {
				testkit.Cut(w)
			}
			w.WriteHeader(http.StatusServiceUnavailable)
		}).under(guardOf(dedupe.GuardConfig{Set: set, Acknowledge: true}))
		check(t, dedupe.Ack(expect(t, stack, page, nil).Response))
		check(t, dedupe.Ack(expect(t, stack, page+"?cut", io.ErrUnexpectedEOF).Response))
		testkit.Equal(t, "marks", testkit.Must(set.Count(t.Context())), 0)
	})
}

func TestThereAreWaysPastAMark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var events testkit.Events
		guard := guardOf(dedupe.GuardConfig{TTL: time.Hour, Observer: events.Observe})
		stack := serve(t, hello).under(guard)
		expect(t, stack, page, nil)
		testkit.Fetch(t, stack, testkit.Get(dedupe.WithBypass(t.Context()), page))
		expect(t, stack, page, transport.ErrRefused)

		testkit.Equal(t, "forgotten", testkit.Must(guard.Forget(testkit.Get(t.Context(), page))), true)
		expect(t, stack, page, nil)
		time.Sleep(time.Hour - time.Second)
		expect(t, stack, page, dedupe.ErrSeen)
		time.Sleep(2 * time.Second)
		expect(t, stack, page, nil)
		testkit.Equal(t, "visible skips", len(events.Of(transport.EventSeen)), 2)
	})
}

func TestWhatMakesTwoRequestsTheSame(t *testing.T) {
	guard := guardOf(dedupe.GuardConfig{IgnoreParams: []string{"utm_*"}})
	fingerprint := func(spec string) dedupe.Fingerprint {
		parts := strings.Split(spec, "|")
		req := testkit.Request(t.Context(), parts[0], parts[1], strings.NewReader(parts[2]), parts[3:]...)
		req.Host = req.Header.Get("Host")
		return testkit.Must(guard.Fingerprint(req))
	}
	for pair, want := range map[[2]string]bool{
		{"GET|HTTP://Bücher.test:80|", "GET|http://xn--bcher-kva.test/#top|"}:    true,
		{"GET|http://a/x/../%7e?b=2&a=1&utm_id=9|", "GET|http://a/~?a=1&b=2|"}:   true,
		{"GET|http://a/||Cookie: s=1", "GET|http://a/||Cookie: s=2"}:             true,
		{"GET|http://u:p@a/|", "GET|http://u:p@a/||Authorization: Basic dTpw"}:   true,
		{"GET|http://a/Item/aB|", "GET|http://a/item/ab|"}:                       false,
		{"GET|http://a/x|", "GET|http://a/x/|"}:                                  false,
		{"GET|http://a/?a=x;id=1|", "GET|http://a/?a=x;id=2|"}:                   false,
		{"GET|http://a/|", "HEAD|http://a/|"}:                                    false,
		{"GET|http://a/|", "GET|http://a/||Host: b"}:                             false,
		{"GET|http://a/||Authorization: ann", "GET|http://a/||Authorization: b"}: false,
		{"GET|http://a/||X-Api-Key: ann", "GET|http://a/|"}:                      false,
		{"POST|http://a/|one", "POST|http://a/|two"}:                             false,
	} {
		testkit.Equal(t, pair[0]+" and "+pair[1], fingerprint(pair[0]) == fingerprint(pair[1]), want)
	}
}

func TestOtherMethodsAreGuardedByOptionAndSentUnchanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site := serve(t, func(w http.ResponseWriter, r *http.Request) {
			io.WriteString(w, r.RequestURI+" "+string(testkit.Must(io.ReadAll(r.Body))))
		})
		for want, methods := range map[error][]string{nil: nil, dedupe.ErrSeen: {http.MethodPost}} {
			stack := site.under(guardOf(dedupe.GuardConfig{Methods: methods}))
			post := func(body string) (testkit.Page, error) {
				return testkit.Try(stack, testkit.Request(t.Context(), http.MethodPost, page+"?b=%7e&a", io.MultiReader(strings.NewReader(body))))
			}
			for _, body := range []string{"one", "two"} {
				testkit.Equal(t, "what was sent", testkit.Must(post(body)).Text, "/page?b=%7e&a "+body)
			}
			_, err := post("one")
			wantError(t, err, want)
		}
	})
}

func TestHiddenCredentialsMarkNothingUntilTheyAreNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for name, want := range map[string]error{"": nil, "ann": dedupe.ErrSeen} {
			stack := serve(t, hello).under(guardOf(dedupe.GuardConfig{Identity: name}), addingToken)
			expect(t, stack, page, nil)
			expect(t, stack, page, want)
		}
	})
}

func TestAFailingSetIsAnErrorAndNeverSeen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := openFile(t, seenPath(t))
		stack := serve(t, hello).under(guardOf(dedupe.GuardConfig{Set: set}))
		resp := open(t, stack)
		check(t, set.Close())
		_, ofMark := io.ReadAll(resp.Body)
		_, ofClaim := testkit.Try(stack, testkit.Get(t.Context(), page))
		for _, err := range []error{ofMark, ofClaim} {
			if _, typed := errors.AsType[*dedupe.SetError](err); !typed || errors.Is(err, transport.ErrRefused) {
				t.Errorf("got %v", err)
			}
		}
	})
}

func TestImportReadsAListAsPeopleKeepIt(t *testing.T) {
	guard := guardOf(dedupe.GuardConfig{})
	marked, err := guard.Import(t.Context(), strings.NewReader("\ufeffhttp://a.test/café\r\n# done\r\nnonsense\r\n HTTP://A.test?b=1&a=2"), dedupe.ImportOptions{})
	testkit.Equal(t, "two marks and a named line", marked == 2 && strings.Contains(err.Error(), "line 3"), true)
	for url, want := range map[string]bool{"http://a.test/caf%C3%A9": true, "http://a.test/?a=2&b=1": true, "http://a.test/": false} {
		testkit.Equal(t, url, testkit.Must(guard.Has(testkit.Get(t.Context(), url))), want)
	}
}

func TestABadConfigNamesItsField(t *testing.T) {
	set := dedupe.NewMemorySet()
	failure := func(_ any, err error) error { return err }
	for field, err := range map[string]error{
		"Set":          failure(dedupe.NewGuard(dedupe.GuardConfig{})),
		"TTL":          failure(dedupe.NewGuard(dedupe.GuardConfig{Set: set, TTL: -1})),
		"AckTimeout":   failure(dedupe.NewGuard(dedupe.GuardConfig{Set: set, AckTimeout: -1})),
		"Methods":      failure(dedupe.NewGuard(dedupe.GuardConfig{Set: set, Methods: []string{"post"}})),
		"IgnoreParams": failure(dedupe.NewGuard(dedupe.GuardConfig{Set: set, IgnoreParams: []string{""}})),
		"MaxBuffer":    failure(dedupe.NewCoalescer(dedupe.CoalescerConfig{MaxBuffer: -1})),
	} {
		if err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: %v", field, err)
		}
	}
}
