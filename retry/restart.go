package retry

import (
	"context"
	"errors"
	"net/http"
	"time"

	"tripkit.example/tripkit/internal/link"
)

// PlanRestart is for a caller who can take a body again from its start. cut is the read error of
// resp, which came after so many attempts at a request made with ctx. The Layer judges it as it
// would a failed attempt, and if ok has charged the budget for sending the request again after wait.
func (l *Layer) PlanRestart(ctx context.Context, resp *http.Response, attempts int, cut error) (wait time.Duration, ok bool) {
	if _, abandoned := errors.AsType[abandonedError](cut); abandoned || cut == nil {
		return 0, false
	}
	t, err := newRoundTripper(link.Link{}, l.config, l.budget).under(ctx)
	if err != nil {
		return 0, false
	}
	call := call{roundTripper: t, req: resp.Request.WithContext(ctx), attempts: max(attempts, 1)}
	head := *resp
	head.Body = http.NoBody
	if call.judgeResponse(&head).failed { // then the layer has given up once already
		return 0, false
	}
	return call.plan(nil, cut)
}

// An abandonedError is a cut that the layer gave up on while resuming. A restart
// would pass the same limit, or go earlier than the server asked.
type abandonedError struct{ error }

func (e abandonedError) Unwrap() error { return e.error }
func (e abandonedError) Timeout() bool { return isTimeout(e.error) }
