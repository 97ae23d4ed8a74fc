package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/xhit/go-str2duration/v2"
	"golang.org/x/net/http/httpguts"

	"tripkit.example/tripkit/internal/urllist"
	"tripkit.example/tripkit/transport"
)

// A duration may also be written in days and weeks.
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	length, err := str2duration.ParseDuration(string(text))
	if err != nil || length < 0 {
		return fmt.Errorf("%q is not a length of time, such as 30s, 12h or 7d", text)
	}
	*d = duration(length)
	return nil
}

type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	// The parser would read 1,5GB as 15 GB.
	if err != nil || size == 0 || size > math.MaxInt64 || strings.Contains(string(text), ",") {
		return fmt.Errorf("%q is not a size, such as 500MB or 1.5GiB", text)
	}
	*s = byteSize(size)
	return nil
}

// callerFlags say who is asking. Entries and marks belong to that caller alone.
type callerFlags struct {
	Header   []string `short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"Add a header to each request. May be repeated."`
	Identity string   `placeholder:"NAME" help:"Name the user, so that entries and marks outlast a change of token."`
}

// template returns a GET that lacks only its URL. Errors quote no header, as it may be secret.
func (f *callerFlags) template(ctx context.Context) (*http.Request, error) {
	req := &http.Request{Method: http.MethodGet, Header: http.Header{}}
	for i, line := range f.Header {
		name, value, found := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		switch {
		case !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return nil, usageError{fmt.Errorf("--header number %d is not one line of the form 'Name: value'", i+1)}
		case strings.EqualFold(name, "Host"):
			req.Host = value
		default:
			req.Header.Add(name, value)
		}
	}
	if req.Header["User-Agent"] == nil {
		req.Header.Set("User-Agent", "tripkit")
	}
	return req.WithContext(transport.WithIdentity(ctx, f.Identity)), nil
}

func requestFor(template *http.Request, u *url.URL) *http.Request {
	req := template.Clone(template.Context())
	req.URL = u
	return req
}

// parseURLs refuses all of the arguments if one is bad.
func parseURLs(arguments ...string) (urls []*url.URL, err error) {
	var faults []error
	for entry, fault := range argumentEntries(arguments) {
		urls, faults = append(urls, entry.URL), append(faults, fault)
	}
	if err := errors.Join(faults...); err != nil {
		return nil, usageError{err}
	}
	return urls, nil
}

// A badArgument is to the command line what a urllist.LineError is to a list.
type badArgument urllist.LineError

func (e *badArgument) Error() string { return fmt.Sprintf("URL number %d: %v", e.Line, e.Err) }
