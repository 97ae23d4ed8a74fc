package dedupe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"tripkit.example/tripkit/internal/canonical"
	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/redirect"
	"tripkit.example/tripkit/internal/reqbody"
	"tripkit.example/tripkit/transport"
)

// GuardConfig configures a [Guard]. A zero field means the default.
type GuardConfig struct {
	// Set holds the marks and claims, and is closed by whoever opened it. It is required.
	Set Set
	// Identity names credentials that are added below the guard, such as by an oauth2
	// transport or a client certificate. Without a name, requests that are sent with
	// them are not marked.
	Identity string
	// TTL is how long a mark lasts. By default it lasts until it is forgotten.
	TTL time.Duration

	// Acknowledge leaves the marking to [Ack], to be called once the page is saved. By
	// default a request is marked as its body ends, and a kill between then and the
	// saving loses the page.
	Acknowledge bool
	// AckTimeout is how long after the end of its body a request stays claimed for
	// want of [Ack] or [Release]. The default is ten minutes. A later Ack still marks.
	AckTimeout time.Duration

	// Methods are guarded as well as GET and HEAD. The body is part of the
	// fingerprint, so one above 1 MiB needs GetBody.
	Methods []string
	// IgnoreParams lists query parameters to leave out of the fingerprint, such as
	// "utm_*". They are still sent.
	IgnoreParams []string
	// KeepFragment tells apart URLs that differ only after the #.
	KeepFragment bool

	// Observer receives the events of this layer.
	Observer transport.Observer
}

func (c *GuardConfig) validate() error {
	switch {
	case c.Set == nil:
		return errors.New("dedupe: Set is nil")
	case c.TTL < 0:
		return errors.New("dedupe: TTL is negative")
	case c.AckTimeout < 0:
		return errors.New("dedupe: AckTimeout is negative")
	case slices.Contains(c.IgnoreParams, ""):
		return errors.New("dedupe: IgnoreParams has an empty name")
	}
	for _, method := range c.Methods {
		if !httpguts.ValidHeaderFieldName(method) || method != strings.ToUpper(method) {
			return fmt.Errorf("dedupe: Methods has %q, which is not a method in upper case", method)
		}
	}
	return nil
}

// A Guard is a [transport.Layer] that refuses, with a [SkipError], a request that
// was completed before or that someone is working on.
//
// A request is claimed when it starts. It is marked once a final answer has arrived
// whole: a 2xx other than 202 and 206, a 404 or a 410. Anything else releases it.
// Requests for a range, an upgrade or an event stream pass unguarded.
type Guard struct {
	config GuardConfig
	rules  canonical.Rules
	lease  time.Duration
}

// NewGuard returns a Guard, or an error that names the bad field.
func NewGuard(config GuardConfig) (*Guard, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	config.AckTimeout = cmp.Or(config.AckTimeout, 10*time.Minute)
	config.Methods = append([]string{http.MethodGet, http.MethodHead}, config.Methods...)
	rules := canonical.Rules{IgnoreParams: slices.Clone(config.IgnoreParams), KeepFragment: config.KeepFragment}
	return &Guard{config, rules, config.Set.Lease()}, nil
}

type bypassSetting struct{}

var bypassOverride transport.Override[bypassSetting]

// WithBypass lets the requests made with the returned context pass every [Guard].
// They are neither refused nor marked.
func WithBypass(ctx context.Context) context.Context {
	return bypassOverride.With(ctx, bypassSetting{})
}

// Wrap implements [transport.Layer].
func (g *Guard) Wrap(next http.RoundTripper) http.RoundTripper {
	return &guarding{baseOf(next, g.config.Identity), g}
}

type guarding struct {
	base
	guard *Guard
}

func (t *guarding) RoundTrip(req *http.Request) (*http.Response, error) {
	caller := t.resolver.Identify(req)
	if !t.guard.covers(req) || caller.Trust == identity.Hidden {
		return t.sendUnguarded(caller, req)
	}
	c, req, err := t.guard.claim(req)
	if err != nil {
		reqbody.Close(req)
		return nil, err
	}
	resp, err := t.sendClaimed(c, req)
	switch {
	case err != nil:
		return nil, err
	case !t.belongsTo(caller, req, resp):
		c.release("hidden credentials")
	case isRedirect(resp):
		c.leaveTrail(resp)
		c.release("redirect")
	case !isFinal(resp):
		c.release("no final answer")
	default:
		return c.watch(resp)
	}
	return resp, nil
}

// covers judges a redirect by the request that began its chain, so that a login
// form may lead to a page that was seen.
func (g *Guard) covers(req *http.Request) bool {
	_, bypass := bypassOverride.From(req.Context())
	return !bypass && len(req.Header["Range"]) == 0 && !wantsStream(req) &&
		slices.Contains(g.config.Methods, link.Method(redirect.First(req, nil)))
}

// sendUnguarded still learns whether the base adds credentials.
func (t *guarding) sendUnguarded(caller identity.Caller, req *http.Request) (*http.Response, error) {
	resp, err := t.Send(req)
	if err == nil {
		t.belongsTo(caller, req, resp)
	}
	return resp, err
}

// sendClaimed releases the claim unless a response comes, also in a panic.
func (t *guarding) sendClaimed(c *claim, req *http.Request) (resp *http.Response, err error) {
	defer func() {
		if resp == nil {
			c.release("request failed")
		}
	}()
	return t.Send(req)
}

func isFinal(resp *http.Response) bool {
	switch resp.StatusCode {
	case http.StatusNotFound, http.StatusGone:
		return true
	case http.StatusAccepted, http.StatusPartialContent:
		return false
	}
	return resp.StatusCode/100 == 2 && !isStream(resp)
}
