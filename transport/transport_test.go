package transport_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
	"tripkit.example/tripkit/transport/transporttest"
)

func TestIdentityKeepsTheLayerContract(t *testing.T) {
	transporttest.TestLayer(t, func(*testing.T, transport.Observer) transport.Layer { return transport.Identity("ann") })
}

type idleCloser struct {
	http.RoundTripper
	closed bool
}

func (c *idleCloser) CloseIdleConnections() { c.closed = true }

func TestChainClosesIdleConnectionsThroughAForeignLayer(t *testing.T) {
	base := &idleCloser{}
	foreign := transport.LayerFunc(func(next http.RoundTripper) http.RoundTripper {
		return transport.RoundTripperFunc(next.RoundTrip)
	})
	(&http.Client{Transport: transport.Chain(base, foreign, nil, foreign)}).CloseIdleConnections()
	if !base.closed {
		t.Error("the base was not reached")
	}
}

func TestAReportBelongsToOneResponse(t *testing.T) {
	req := testkit.Get(t.Context(), "http://h/")
	first := &http.Response{}
	transport.Annotate(req, first).Attempts = 2
	transport.Annotate(req, first).Stored = true

	copied := *first
	transport.Annotate(req, &copied).Shared = true
	resent := &http.Response{Request: first.Request}
	transport.Annotate(first.Request, resent)

	for resp, want := range map[*http.Response]transport.Report{
		first: {Attempts: 2, Stored: true}, &copied: {Attempts: 2, Stored: true, Shared: true}, resent: {}, nil: {},
	} {
		if got := transport.ReportOf(resp); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestOverridesCompareByValue(t *testing.T) {
	type limit int
	var override transport.Override[limit]
	with := func(n limit) context.Context { return override.With(override.With(t.Context(), 9), n) }
	if got, ok := override.From(with(1)); got != 1 || !ok {
		t.Errorf("got %v, %v", got, ok)
	}
	if !transport.SameOverrides(with(1), with(1)) || transport.SameOverrides(with(1), with(2)) || transport.SameOverrides(with(1), t.Context()) {
		t.Error("wrong comparison")
	}
}

func TestEventsShowNoSecretHoweverTheyArePrinted(t *testing.T) {
	var out bytes.Buffer
	observer := transport.Observers(nil, transport.LogTo(slog.New(slog.NewTextHandler(&out, nil))),
		func(_ context.Context, e transport.Event) {
			encoded, _ := json.Marshal(e)
			fmt.Fprintf(&out, "%v %+v %#v %s", e, e, e, encoded)
		})
	const url = "https://ann:hunter2@h/a?api_key=hunter2"
	observer.Emit(testkit.Get(t.Context(), url), transport.Event{Kind: transport.EventRetry, Attempt: 1, Err: errors.New("get " + url)})
	if got := out.String(); strings.Contains(got, "hunter2") || !strings.Contains(got, `msg=retry.scheduled method=GET url="https://REDACTED@h/a?api_key=REDACTED" attempt=1`) {
		t.Error(got)
	}
}
