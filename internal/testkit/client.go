package testkit

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// Must returns value, and panics on an error in a test's own set-up.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Get returns a GET request with header lines written as "Name: value".
func Get(ctx context.Context, url string, lines ...string) *http.Request {
	return Request(ctx, http.MethodGet, url, nil, lines...)
}

// Request returns a request with header lines written as "Name: value".
func Request(ctx context.Context, method, url string, body io.Reader, lines ...string) *http.Request {
	req := Must(http.NewRequestWithContext(ctx, method, url, body))
	AddLines(req.Header, lines...)
	return req
}

// AddLines adds lines written as "Name: value" to header.
func AddLines(header http.Header, lines ...string) {
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ":")
		header.Add(name, strings.TrimSpace(value))
	}
}

// A Page is a response that has been read and closed.
type Page struct {
	*http.Response
	Text string
}

// Try sends req and reads the whole answer.
func Try(rt http.RoundTripper, req *http.Request) (Page, error) {
	resp, err := rt.RoundTrip(req)
	if err != nil {
		return Page{}, err
	}
	defer resp.Body.Close()
	var text strings.Builder
	_, err = io.Copy(&text, resp.Body)
	return Page{resp, text.String()}, err
}

// Fetch is Try for a request that has to succeed.
func Fetch(t testing.TB, rt http.RoundTripper, req *http.Request) Page {
	t.Helper()
	page, err := Try(rt, req)
	if err != nil {
		t.Fatalf("%s %s: %v", req.Method, req.URL, err)
	}
	return page
}

// Equal fails the test if got is not want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.200s, want %.200s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
