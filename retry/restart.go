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
	// A restart repeats the first hop, which may be a POST that was redirected to this GET.
	if err != nil || t.config.hazard(redirect.First(resp.Request, nil), false) != "" {
		return 0, false
	}
	call := call{roundTripper: t, req: resp.Request.WithContext(ctx), attempts: max(attempts, 1)}
	verdict := call.judge(nil, cut)
	verdict.failed = verdict.failed && advised(resp, true)
	verdict.asked, _ = pushback.RetryAfter(resp.Header)
	return call.plan(verdict, nil, cut)
}

// An abandonedError is a cut that the layer gave up on while resuming. A restart
// would pass the same limit, or go earlier than the server asked.
type abandonedError struct{ error }

func (e abandonedError) Unwrap() error { return e.error }
func (e abandonedError) Timeout() bool { return isTimeout(e.error) }
