package retry_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

func TestARestartIsJudgedAsAnAttempt(t *testing.T) {
	layer := testkit.Must(retry.New(retry.Config{BaseDelay: time.Second, NoJitter: true}))
	plain, single := t.Context(), retry.WithConfig(t.Context(), retry.Config{MaxAttempts: 1})
	for name, c := range map[string]struct {
		ctx              context.Context
		method           string
		status, attempts int
		cut              error
		wait             time.Duration // 0 for no restart
	}{
		"a first cut":      {plain, "GET", 200, 1, io.ErrUnexpectedEOF, time.Second},
		"a third":          {plain, "GET", 404, 3, io.ErrUnexpectedEOF, 4 * time.Second},
		"no attempts left": {plain, "GET", 200, 4, io.ErrUnexpectedEOF, 0},
		"an override":      {single, "GET", 200, 1, io.ErrUnexpectedEOF, 0},
		"a lasting error":  {plain, "GET", 200, 1, errors.New("gzip: invalid header"), 0},
		"no error":         {plain, "GET", 200, 1, nil, 0},
		"a write":          {plain, "POST", 200, 1, io.ErrUnexpectedEOF, 0},
		"one vouched for":  {retry.WithIdempotent(plain), "POST", 200, 1, io.ErrUnexpectedEOF, time.Second},
	} {
		resp := &http.Response{StatusCode: c.status, Request: testkit.Request(c.ctx, c.method, page, nil)}
		wait, ok := layer.PlanRestart(c.ctx, resp, c.attempts, c.cut)
		testkit.Equal(t, name, [2]any{wait, ok}, [2]any{c.wait, c.wait > 0})
	}
}

// planRestart reads an answer that is cut, and asks the layer about it.
func planRestart(t *testing.T, config retry.Config, method string, answer http.HandlerFunc) (time.Duration, bool) {
	site := httptest.NewServer(answer)
	defer site.Close()
	config.BaseDelay, config.NoJitter = time.Millisecond, true
	layer := testkit.Must(retry.New(config))
	client := &http.Client{Transport: layer.Wrap(site.Client().Transport)}
	resp := testkit.Must(client.Do(testkit.Request(t.Context(), method, site.URL, nil)))
	defer resp.Body.Close()
	_, cut := io.ReadAll(resp.Body)
	if cut == nil {
		t.Fatal("the body was whole")
	}
	return layer.PlanRestart(t.Context(), resp, 1, cut)
}

func mayRestart(t *testing.T, answer http.HandlerFunc) bool {
	_, ok := planRestart(t, retry.Config{}, "GET", answer)
	return ok
}

func thenCut(answer http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer(w, r)
		testkit.Cut(w)
	}
}

func TestARestartAfterARedirectIsAsSafeAsEveryHop(t *testing.T) {
	for method, want := range map[string]bool{"POST": false, "PUT": true, "GET": true} {
		var events testkit.Events
		_, ok := planRestart(t, retry.Config{Observer: events.Observe}, method, func(w http.ResponseWriter, r *http.Request) {
			if next, more := map[string]string{"/": "/placed", "/placed": "/receipt"}[r.URL.Path]; more {
				http.Redirect(w, r, next, http.StatusSeeOther)
				return
			}
			thenCut(saying(200, "a start"))(w, r)
		})
		testkit.Equal(t, method, ok, want)
		testkit.Equal(t, "an event for giving up", len(events.Of(transport.EventRetryGaveUp)) == 1, !want)
	}
}

func TestAWriteBetweenTwoReadsIsNotRestarted(t *testing.T) {
	var resp *http.Response
	for _, method := range []string{"GET", "POST", "GET"} { // as when the POST is cloned from a resp.Request
		req := testkit.Request(t.Context(), method, page, nil)
		req.Response = resp
		resp = &http.Response{StatusCode: http.StatusOK, Request: req}
	}
	_, ok := testkit.Must(retry.New(retry.Config{})).PlanRestart(t.Context(), resp, 1, io.ErrUnexpectedEOF)
	testkit.Equal(t, "restart", ok, false)
}

func TestAnOuterLayerLeavesWordThatAnInnerOneGaveUp(t *testing.T) {
	play(t, func(s *scene) {
		s.set(retry.Config{}, status(503))
		s.stack = testkit.Must(retry.New(retry.Config{Statuses: []int{409}})).Wrap(s.stack)
		testkit.Equal(s, "GaveUp", transport.ReportOf(s.get().Response).GaveUp, true)
	})
}

func TestARestartHeedsWhatTheCutResponseSaid(t *testing.T) {
	config := retry.Config{MaxWait: 30 * time.Second, Decide: func(a retry.Attempt) bool {
		return a.Retryable || a.Response != nil && a.Response.StatusCode == http.StatusAccepted
	}}
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		wait   time.Duration // 0 for no restart
	}{
		"a failure":           {saying(503, "down"), 0},
		"one by Decide":       {saying(202, "pending"), 0},
		"a limit in the body": {saying(403, "You have exceeded a secondary rate limit"), 0},
		"no limit":            {saying(403, "forbidden"), time.Millisecond},
		"advice against it":   {saying(500, "no", "X-Should-Retry: false"), 0},
		"a wait":              {saying(404, "not yet", "Retry-After: 20"), 20 * time.Second},
		"one on a success":    {saying(200, "a start", "Retry-After: 900"), time.Millisecond},
		"too long a wait":     {saying(404, "not yet", "Retry-After: 3600"), 0},
	} {
		wait, ok := planRestart(t, config, "GET", thenCut(c.answer))
		testkit.Equal(t, name, [2]any{wait, ok}, [2]any{c.wait, c.wait > 0})
	}
}

func TestACutAnywhereInAChunkedBodyMayBeRestarted(t *testing.T) {
	for _, wire := range []string{"5\r\nhello\r\n0\r\n\r\n", "0\r\nX-Sum: abc\r\n\r\n"} {
		for at := range len(wire) {
			testkit.Equal(t, strconv.Quote(wire[:at]), mayRestart(t, func(w http.ResponseWriter, _ *http.Request) {
				conn, _, _ := http.NewResponseController(w).Hijack()
				io.WriteString(conn, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"+wire[:at])
				conn.Close()
			}), true)
		}
	}
}

func TestWhatResumingGaveUpOnIsNotRestarted(t *testing.T) {
	for name, c := range map[string]struct {
		rest    http.HandlerFunc
		restart bool
	}{
		"a long wait":      {status(503, "Retry-After: 3600"), false},
		"no more attempts": {drop, false},
		"no ranges":        {fine, true},
	} {
		testkit.Equal(t, name, mayRestart(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Range") != "" {
				c.rest(w, r)
				return
			}
			saying(200, "a start", `ETag: "1"`)(w, r)
			testkit.Cut(w)
		}), c.restart)
	}
}
