package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"tripkit.example/tripkit/cache"
)

// A listing is a cache entry as it is printed.
type listing struct {
	URL      string      `json:"url"`
	Method   string      `json:"method"`
	Status   int         `json:"status"`
	Bytes    int64       `json:"bytes"`
	Received time.Time   `json:"received"`
	Scope    string      `json:"scope,omitempty"` // a hash of the identity
	Header   http.Header `json:"header,omitempty"`
}

func listingOf(e *cache.Entry) listing {
	l := listing{URL: e.URL, Method: e.Method, Status: e.Status(), Bytes: e.Size, Received: e.Received()}
	if e.Key.Scope != (cache.Digest{}) {
		l.Scope = e.Key.Scope.String()
	}
	return l
}

func (l listing) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s  %d  %9s  %s", l.Received.Format(time.RFC3339), l.Status, humanize.IBytes(uint64(l.Bytes)), l.URL)
	if l.Scope != "" {
		fmt.Fprintf(&text, "  (scope %.8s)", l.Scope)
	}
	if l.Header != nil {
		text.WriteString("\n")
		_ = l.Header.Write(&text) // a Builder does not fail
	}
	return strings.ReplaceAll(text.String(), "\r\n", "\n")
}

func eachMatch(ctx context.Context, layer *cache.Layer, matches func(*cache.Entry) bool, do func(*cache.Entry) error) error {
	for e, err := range layer.List(ctx) {
		if err == nil && matches(e) {
			err = do(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type cacheList struct {
	Prefixes []string `arg:"" optional:"" name:"prefix" help:"List only the URLs that begin with one of these."`
}

func (c *cacheList) Run(ctx context.Context, parent *cacheCommands, layer *cache.Layer, console *console) error {
	matches, err := matcher(true, c.Prefixes...)
	if err != nil {
		return err
	}
	return eachMatch(ctx, layer, func(e *cache.Entry) bool { return len(c.Prefixes) == 0 || matches(e) }, func(e *cache.Entry) error {
		l := listingOf(e)
		return console.print(parent.JSON, l, l.String())
	})
}

type cacheShow struct {
	URL  string `arg:""`
	Body bool   `help:"Write the body that a request with these headers would get, and nothing else."`
	callerFlags
}

var errNotStored = errors.New("nothing is stored for that URL")

func (c *cacheShow) Run(ctx context.Context, parent *cacheCommands, layer *cache.Layer, console *console) error {
	switch {
	case c.Body && parent.JSON:
		return usageError{errors.New("--body and --json exclude each other")}
	case c.Body:
		return c.writeBody(ctx, layer, console)
	}
	matches, err := matcher(false, c.URL)
	if err != nil {
		return err
	}
	found := false
	err = eachMatch(ctx, layer, matches, func(e *cache.Entry) error {
		l := listingOf(e)
		found, l.Header = true, e.Header()
		return console.print(parent.JSON, l, l.String())
	})
	if err == nil && !found {
		return errNotStored
	}
	return err
}

func (c *cacheShow) writeBody(ctx context.Context, layer *cache.Layer, console *console) error {
	urls, err := parseURLs(c.URL)
	if err != nil {
		return err
	}
	template, err := c.template(ctx)
	if err != nil {
		return err
	}
	resp, err := (&http.Client{Transport: layer.Wrap(nil)}).Do(requestFor(template, urls[0]))
	if errors.Is(err, cache.ErrOffline) {
		return fmt.Errorf("%w and these headers", errNotStored)
	} else if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	var body io.Reader = resp.Body
	if isTerminal(console.out) {
		body = transform.NewReader(body, transform.Chain(runes.Remove(runes.Predicate(isReturn)), runes.Map(harmless)))
	}
	_, err = io.Copy(console.out, body)
	return err
}

func isReturn(r rune) bool { return r == '\r' }

func harmless(r rune) rune {
	if isControl(r) {
		return unicode.ReplacementChar
	}
	return r
}
