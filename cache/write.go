package cache

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"tripkit.example/tripkit/internal/redirect"
	"tripkit.example/tripkit/internal/urlmatch"
	"tripkit.example/tripkit/transport"
)

// write sends a request with an unsafe method, and invalidates what it may have
// changed, for every identity (RFC 9111 §4.4).
func (x *exchange) write() (*http.Response, error) {
	r := x.send(nil)
	if r.err != nil {
		if !errors.Is(r.err, transport.ErrRefused) { // the origin may have acted before the failure
			x.invalidate(x.key.Resource)
		}
		return nil, r.err
	}
	redirected := redirect.Followed(x.req, r.Response) // then the status is not that of the write
	if !redirected && wasRefused(r.Response) {
		x.reportForwarded(r.Response, bypassed, causeMethod, "")
		return r.Response, nil
	}
	x.invalidate(x.key.Resource)
	content, hasContent := x.sameOrigin(r.Header.Get("Content-Location"))
	if hasContent && content != x.key.Resource {
		x.invalidate(content)
	}
	if location, ok := x.sameOrigin(r.Header.Get("Location")); ok {
		x.invalidate(location)
	}
	stored := !redirected && hasContent && content == x.key.Resource && x.keepForGET(&r)
	x.reportForwarded(r.Response, bypassed, causeMethod, "").Stored = stored
	return r.Response, nil
}

// wasRefused reports whether resp shows that its write changed nothing. A gateway that
// lost the answer cannot tell, and a later attempt may fail because an earlier one worked.
func wasRefused(resp *http.Response) bool {
	const unknownError, originTimeout = 520, 524 // of Cloudflare
	switch resp.StatusCode {
	case http.StatusBadGateway, http.StatusGatewayTimeout, unknownError, originTimeout:
		return false
	}
	return resp.StatusCode >= http.StatusBadRequest && transport.ReportOf(resp).Attempts <= 1
}

// keepForGET stores the answer to a POST that is the new state of its target
// (RFC 9110 §9.3.3).
func (x *exchange) keepForGET(r *reply) bool {
	if x.method != http.MethodPost || r.StatusCode != http.StatusOK || !r.own || x.mode == Bypass || x.asked.NoStore {
		return false
	}
	return x.keep(r, x.layer.writes.watch(), x.layer.policy) == ""
}

// sameOrigin returns the resource that a reference names, unless it is of
// another origin, which this one has no say over.
func (x *exchange) sameOrigin(reference string) (Resource, bool) {
	if reference == "" {
		return Resource{}, false
	}
	own := x.req.URL
	target, err := own.Parse(reference)
	if err != nil || target.Scheme != own.Scheme || !sameHost(target, own.Host) && !sameHost(target, x.req.Host) {
		return Resource{}, false
	}
	target.Host = own.Host
	return x.layer.resource(target, x.req.Host), true
}

func sameHost(u *url.URL, host string) bool {
	return urlmatch.Host(u.Scheme, u.Host) == urlmatch.Host(u.Scheme, host)
}

func (x *exchange) invalidate(resource Resource) {
	x.storeFailed("invalidate", x.layer.invalidate(context.WithoutCancel(x.req.Context()), resource))
}

func (l *Layer) invalidate(ctx context.Context, resource Resource) error {
	l.writes.add(resource)
	err := l.store.Invalidate(ctx, resource)
	if err != nil {
		l.owed.add(resource)
	}
	return err
}
