package retry

import (
	"context"
	"errors"
	"net/http"
	"time"

	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/pushback"
	"tripkit.example/tripkit/internal/redirect"
	"tripkit.example/tripkit/transport"
)

// PlanRestart is for a caller who can take a body again from its start. cut is the read error of
// resp, which came after so many attempts at a request made with ctx. The Layer judges it as it
// would a failed attempt, and if ok has charged the budget for sending the request again after wait.
func (l *Layer) PlanRestart(ctx context.Context, resp *http.Response, attempts int, cut error) (wait time.Duration, ok bool) {
	if _, abandoned := errors.AsType[abandonedError](cut); abandoned || cut == nil || transport.ReportOf(resp).GaveUp {
		return 0, false
	}
	t, err := newRoundTripper(link.Link{}, l.config, l.budget).under(ctx)
	if err != nil {
		return 0, false
	}
	call := call{roundTripper: t, req: t.hopToJudge(resp.Request).WithContext(ctx), attempts: max(attempts, 1)}
	verdict := call.judgeError(cut)
	if resp.StatusCode >= http.StatusBadRequest {
		verdict.failed = verdict.failed && advised(resp, true)
		verdict.asked, _ = pushback.RetryAfter(resp.Header)
	}
	return call.plan(call.decide(verdict, nil, cut), nil, cut)
}

// hopToJudge returns last, or an earlier hop that must not be repeated, such as a POST
// that was redirected to a GET. A restart sends them all again.
func (t *roundTripper) hopToJudge(last *http.Request) *http.Request {
	for hop := last; hop != nil; hop = redirect.Before(hop, nil) {
		if t.config.hazard(hop, false) != "" {
			return hop
		}
	}
	return last
}

// An abandonedError is a cut that the layer gave up on while resuming. A restart
// would pass the same limit, or go earlier than the server asked.
type abandonedError struct{ error }

func (e abandonedError) Unwrap() error { return e.error }
func (e abandonedError) Timeout() bool { return isTimeout(e.error) }
