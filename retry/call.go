package retry

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"tripkit.example/tripkit/internal/respbody"
	"tripkit.example/tripkit/internal/waiting"
	"tripkit.example/tripkit/transport"
)

// maxHeld is how much of a failed response is kept while the next attempt waits.
const maxHeld = 1 << 20

// A call is one request on its way through its attempts.
type call struct {
	*roundTripper
	req      *http.Request
	attempts int
	waited   time.Duration // apart from what the last response reports itself

	stoppedShort bool // the last outcome was worth another attempt
}

// persist goes on from the outcome of an attempt until one is final.
func (c *call) persist(resp *http.Response, err error) (*http.Response, error) {
	var cookies []string // that the attempts so far have rotated
	for {
		wait, ok := c.plan(c.judge(resp, err), resp, err)
		if !ok {
			return resp, err
		}
		if err := c.sitOut(wait, resp); err != nil {
			return nil, err
		}
		again, bodyErr := rewound(c.req)
		if bodyErr != nil {
			c.emit(transport.EventRetryGaveUp, reasonBody, 0, resp, bodyErr)
			return resp, err
		}
		if isTimeout(err) && len(again.Header["Upgrade"]) == 0 {
			again = again.WithContext(again.Context())
			again.Close = true // or HTTP/2 would keep a dead connection for all further attempts
		}
		nextResp, nextErr := c.nextAttempt().RoundTrip(again)
		if errors.Is(nextErr, transport.ErrRefused) {
			c.attempts-- // it was never sent
			c.emit(transport.EventRetryGaveUp, reasonRefused, 0, resp, nextErr)
			return resp, err
		}
		c.waited += transport.ReportOf(resp).Waited
		if resp != nil {
			cookies = rotated(c.req, resp)
		}
		if nextResp != nil && len(cookies) > 0 { // a jar above must not miss a new session
			nextResp.Header["Set-Cookie"] = slices.Concat(cookies, nextResp.Header["Set-Cookie"])
		}
		resp, err = nextResp, nextErr
	}
}

// plan reports whether another attempt is to follow this outcome, and after what wait.
func (c *call) plan(verdict verdict, resp *http.Response, err error) (wait time.Duration, ok bool) {
	if c.stoppedShort = verdict.failed; !verdict.failed {
		c.conclude(resp, err)
		return 0, false
	}
	wait = max(c.config.backoff(c.attempts), verdict.asked)
	if reason := c.obstacle(verdict, wait); reason != "" {
		c.emit(transport.EventRetryGaveUp, reason, wait, resp, err)
		return 0, false
	}
	c.emit(transport.EventRetry, verdict.reason, wait, resp, err)
	return wait, true
}

// rotated returns the Set-Cookie lines of resp if one replaces a cookie of req, as a session may span
// several. New ones alone, such as a load balancer's, would only keep the answer from being shared.
func rotated(req *http.Request, resp *http.Response) []string {
	for _, set := range resp.Cookies() {
		if sent, err := req.Cookie(set.Name); err == nil && sent.Value != set.Value {
			return resp.Header["Set-Cookie"]
		}
	}
	return nil
}

// Why the layer gave up, as Event.Reason.
const (
	reasonAttempts = "no attempts left"
	reasonLasting  = "error cannot heal"
	reasonUnsafe   = "unsafe to repeat"
	reasonBody     = "body cannot be replayed"
	reasonMaxWait  = "wait exceeds MaxWait"
	reasonDeadline = "wait exceeds deadline"
	reasonBudget   = "budget spent"
	reasonRefused  = "refused below"
	reasonChanged  = "download cannot be resumed"
)

// obstacle says why there can be no further attempt, or pays for one and returns "".
func (c *call) obstacle(v verdict, wait time.Duration) string {
	switch hazard := c.config.hazard(c.req, v.untouched); {
	case c.attempts >= c.config.MaxAttempts:
		return reasonAttempts
	case hazard != "":
		return hazard
	case v.asked > c.config.MaxWait:
		return reasonMaxWait
	case waiting.Misses(c.req.Context(), time.Now().Add(wait)):
		return reasonDeadline
	case v.asked == 0 && !c.config.NoBudget && !c.budget.draw(c.req.URL, c.config.Budget):
		return reasonBudget
	}
	return ""
}

// sitOut waits for the next attempt. Meanwhile it moves resp into memory, since it
// may yet be the answer but must not hold a connection or the limiter's slot.
func (c *call) sitOut(wait time.Duration, resp *http.Response) error {
	start := time.Now()
	if resp != nil {
		respbody.Detach(c.req.Context(), resp, maxHeld, wait)
	}
	err := waiting.Sleep(c.req.Context(), wait-time.Since(start))
	c.waited += time.Since(start)
	return err
}

// conclude notes an outcome that is not worth another attempt.
func (c *call) conclude(resp *http.Response, err error) {
	switch {
	case err == nil && resp.StatusCode < http.StatusInternalServerError:
		c.budget.credit(c.req.URL)
	case err != nil && c.req.Context().Err() == nil && !errors.Is(err, transport.ErrRefused):
		c.emit(transport.EventRetryGaveUp, reasonLasting, 0, nil, err)
	}
}

func (c *call) emit(kind transport.Kind, reason string, wait time.Duration, resp *http.Response, err error) {
	event := transport.Event{Kind: kind, Attempt: c.attempts, Wait: wait, Reason: reason, Err: err}
	if resp != nil {
		event.Status = resp.StatusCode
	}
	c.config.Observer.Emit(c.req, event)
}
