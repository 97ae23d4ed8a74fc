package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"time"

	"golang.org/x/net/publicsuffix"

	"tripkit.example/tripkit/internal/canonical"
	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/secret"
)

// newClient is for one URL. Its cookies serve that URL's redirects and no other, so a
// result never depends on the order of the list.
func newClient(stack http.RoundTripper) *http.Client {
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
	return &http.Client{Transport: stack, Jar: jar, CheckRedirect: checkRedirect}
}

const maxRedirects = 10

// checkRedirect keeps secrets from other sites. net/http would pass on API keys, and
// the whole query in Referer.
func checkRedirect(next *http.Request, chain []*http.Request) error {
	if len(chain) > maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	next.URL.RawQuery = canonical.EscapeIllegal(next.URL.RawQuery) // servers leave spaces in it
	first := chain[0]
	if first.Header["Referer"] == nil {
		next.Header.Del("Referer")
	}
	downgraded := first.URL.Scheme == "https" && next.URL.Scheme != "https"
	if downgraded || canonical.Host(first.URL.Scheme, first.URL.Host) != canonical.Host(next.URL.Scheme, next.URL.Host) {
		for name := range next.Header {
			if secret.ClassifyField(name).Secret() {
				next.Header.Del(name)
			}
		}
	}
	return nil
}

func newBase(workers int, silence time.Duration) http.RoundTripper {
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.MaxIdleConnsPerHost, base.MaxIdleConns = workers, max(base.MaxIdleConns, workers)
	if silence == 0 {
		return base
	}
	return stallWatch{link.To(base), silence}
}

// A stallWatch cuts a body that has stopped arriving. It lies below the stack, so that
// the download can be resumed, and the waits for that do not count.
type stallWatch struct {
	link.Link
	limit time.Duration
}

func (w stallWatch) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := w.Send(req)
	if err == nil && resp.Body != http.NoBody {
		resp.Body = &watchedBody{ReadCloser: resp.Body, limit: w.limit}
	}
	return resp, err
}

type watchedBody struct {
	io.ReadCloser
	limit time.Duration
	timer *time.Timer
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if b.timer == nil {
		b.timer = time.AfterFunc(b.limit, func() { b.Close() })
	} else {
		b.timer.Reset(b.limit)
	}
	n, err := b.ReadCloser.Read(p)
	if !b.timer.Stop() { // net/http drains a closed body, so whatever was read may follow a gap
		return 0, fmt.Errorf("the body stalled for %v: %w", b.limit, os.ErrDeadlineExceeded)
	}
	return n, err
}
