package dedupe

import (
	"errors"
	"net/http"
	"net/url"
	"time"
)

// Ack tells a [Guard] with the Acknowledge option that resp has been saved, and marks
// its request as done. After an error, which is a [SetError], it may be called again.
//
// It does nothing for a response that may not be marked: one that met no such guard,
// was not a final answer, or whose body was cut. So it is safe to call for any.
func Ack(resp *http.Response) (err error) {
	for r := receiptOf(resp); r != nil; r = r.below {
		err = errors.Join(err, r.claim.mark())
	}
	return err
}

// Release gives up the claim of a response that will not be acknowledged, so that its
// request can be made again at once. After [Ack] it does nothing, so it may be deferred.
func Release(resp *http.Response) {
	for r := receiptOf(resp); r != nil; r = r.below {
		r.claim.release("not acknowledged")
	}
}

// A receipt leads from a response to its claim.
type receipt struct {
	claim *claim
	// url tells the response's own receipt from one that was inherited, by a request
	// made with the context of an earlier response.
	url   *url.URL
	below *receipt // from another guard in the same chain
}

type receiptKey struct{}

func (c *claim) issueReceipt(resp *http.Response) {
	attach(resp, receiptKey{}, &receipt{c, resp.Request.URL, receiptOf(resp)})
}

func receiptOf(resp *http.Response) *receipt {
	if resp == nil || resp.Request == nil {
		return nil
	}
	if r, _ := resp.Request.Context().Value(receiptKey{}).(*receipt); r != nil && r.url == resp.Request.URL {
		return r
	}
	return nil
}

// arrived is called once the answer is whole.
func (c *claim) arrived() error {
	if !c.guard.config.Acknowledge {
		return c.mark()
	}
	// The caller's context is no longer watched: Client.Timeout ends it with the body.
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state == held {
		c.lapse = time.AfterFunc(c.guard.config.AckTimeout, func() { c.release("not acknowledged in time") })
	}
	return nil
}
