package retry

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"tripkit.example/tripkit/internal/pushback"
	"tripkit.example/tripkit/internal/redirect"
	"tripkit.example/tripkit/internal/respbody"
	"tripkit.example/tripkit/transport"
)

// An Attempt is what [Config.Decide] judges.
type Attempt struct {
	Number   int // counted from 1
	Request  *http.Request
	Response *http.Response // nil if Err is set; look into its body with Peek
	Err      error
	// Retryable is what the layer would decide by itself.
	Retryable bool
}

// Peek returns up to limit bytes from the start of the response body, and leaves
// them for the caller to read. It waits half a second at most.
func (a Attempt) Peek(limit int) []byte {
	if a.Response == nil || a.Response.StatusCode == http.StatusSwitchingProtocols {
		return nil
	}
	return slices.Clone(respbody.Peek(a.Request.Context(), a.Response, max(limit, 0)))
}

// A verdict says whether an attempt is worth repeating.
type verdict struct {
	reason    string
	asked     time.Duration // the wait that the server ordered
	failed    bool
	untouched bool // the server never got the request, or said that it did nothing and when to come back
}

func (c *call) judge(resp *http.Response, err error) verdict {
	if err != nil {
		v := c.judgeError(err)
		v.untouched = neverSent(err)
		return c.decide(v, resp, err)
	}
	v := c.decide(c.judgeResponse(resp), resp, nil)
	if v.failed && v.asked == 0 {
		v.asked, _ = pushback.RetryAfter(resp.Header)
	}
	return v
}

// decide gives Config.Decide the last word on v.
func (c *call) decide(v verdict, resp *http.Response, err error) verdict {
	if err != nil && (c.req.Context().Err() != nil || errors.Is(err, transport.ErrRefused)) {
		return verdict{} // not even Decide can help
	}
	if c.config.Decide != nil {
		v.failed = c.config.Decide(Attempt{c.attempts, c.req, resp, err, v.failed})
	}
	return v
}

func (c *call) judgeError(err error) verdict {
	if errors.Is(err, ErrAttemptTimeout) {
		return verdict{failed: true, reason: "attempt timeout"}
	}
	return verdict{failed: canHeal(err) || isProxyAnswer(err, c.config.Statuses), reason: "network error"}
}

func (c *call) judgeResponse(resp *http.Response) verdict {
	v := verdict{failed: slices.Contains(c.config.Statuses, resp.StatusCode), reason: "status"}
	if resp.StatusCode < http.StatusBadRequest {
		return v
	}
	if refusal, ok := pushback.RefusalOf(c.req.Context(), resp); ok {
		v.failed = v.failed || slices.Contains(c.config.Statuses, http.StatusTooManyRequests)
		v.reason, v.asked = "rate limit", refusal.Wait
		v.untouched = refusal.RetryAfter && resp.StatusCode == http.StatusTooManyRequests && !redirect.Followed(c.req, resp)
	}
	v.failed = advised(resp, v.failed)
	return v
}

// advised returns whether an error response asks to be repeated, or else presumed.
// Some APIs know better than their status does.
func advised(resp *http.Response, presumed bool) bool {
	for _, name := range [...]string{"Stripe-Should-Retry", "X-Should-Retry"} {
		if advice := resp.Header.Get(name); advice == "true" || advice == "false" {
			return advice == "true"
		}
	}
	return presumed
}
