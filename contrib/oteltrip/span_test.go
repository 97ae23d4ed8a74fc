package oteltrip_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"tripkit.example/tripkit/contrib/oteltrip"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

func TestASpanEventSaysAllThatTheEventDid(t *testing.T) {
	s := newSDK(oteltrip.Config{MaxHosts: -1}) // which is for metrics alone
	events := s.inSpan(func(ctx context.Context) {
		s.Emit(testkit.Request(ctx, "PURGE", "http://a.test:81/x", nil),
			transport.Event{Kind: "own.kind", Status: 503, Attempt: 3, Wait: 250 * time.Millisecond, Bytes: 9, Reason: "status"})
	})
	testkit.Equal(t, "name", events[0].Name, "tripkit.own.kind")
	want := "http.request.method=_OTHER,http.request.method_original=PURGE,http.request.resend_count=2," +
		"http.response.status_code=503,server.address=a.test,server.port=81," +
		"tripkit.bytes=9,tripkit.reason=status,tripkit.wait.duration=0.25,url.full=http://a.test:81/x"
	if got := text(events[0].Attributes...); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	testkit.Equal(t, "series for a kind of the user's own", len(s.series(t)), 0)
}

func TestSpanEventsCanBeTurnedOff(t *testing.T) {
	s := newSDK(oteltrip.Config{NoSpanEvents: true})
	events := s.inSpan(func(ctx context.Context) {
		s.Emit(testkit.Get(ctx, "http://a.test/"), transport.Event{Kind: transport.EventCacheMiss})
	})
	testkit.Equal(t, "span events", len(events), 0)
	testkit.Equal(t, "series", len(s.series(t)), 1)
}

func TestNoAttributeHoldsASecret(t *testing.T) {
	url := "http://hunter2:hunter2@a.test/x?page=2"
	// The conventions list all but the first two.
	for name := range strings.FieldsSeq("api_key access_token X-Amz-Signature X-Amz-Credential X-Amz-Security-Token sig X-Goog-Signature") {
		url += "&" + name + "=hunter2"
	}
	s := newSDK(oteltrip.Config{})
	events := s.inSpan(func(ctx context.Context) {
		s.Emit(testkit.Get(ctx, url+"#hunter2", "Authorization: Bearer hunter2", "Cookie: s=hunter2"),
			transport.Event{Kind: transport.EventRetry, Err: errors.New("bad password hunter2")})
	})
	all := text(events[0].Attributes...)
	for _, one := range s.series(t) {
		all += fmt.Sprintln(text(one.labels.ToSlice()...))
	}
	if strings.Contains(all, "hunter2") || !strings.Contains(all, "a.test/x?page") {
		t.Errorf("want the URL and no secret, got %s", all)
	}
}
