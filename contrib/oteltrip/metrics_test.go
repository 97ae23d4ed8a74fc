package oteltrip_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"

	"tripkit.example/tripkit/contrib/oteltrip"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

// What an event of 7 bytes and 1.5 seconds adds, by its kind.
var recorded = map[transport.Kind]string{
	"cache.hit":         "cache.requests hit 1 {request}; cache.saved hit 7 By",
	"cache.revalidated": "cache.requests revalidated 1 {request}; cache.saved revalidated 7 By",
	"cache.stale":       "cache.requests stale 1 {request}; cache.saved stale 7 By",
	"cache.miss":        "cache.requests miss 1 {request}",
	"cache.bypass":      "cache.requests bypass 1 {request}",
	"cache.stored":      "cache.writes  1 {response}; cache.written  7 By",
	"cache.error":       "store.failures cache 1 {failure}",
	"retry.scheduled":   "retry.decisions scheduled 1 {decision}; retry.wait.duration scheduled 1.5 s",
	"retry.gave_up":     "retry.decisions gave_up 1 {decision}",
	"retry.resumed":     "retry.decisions resumed 1 {decision}",
	"limit.throttled":   "limit.wait.duration  1.5 s",
	"limit.paused":      "limit.pause.duration  1.5 s",
	"limit.refused":     "limit.refusals  1 {request}",
	"limit.error":       "store.failures limit 1 {failure}",
	"dedupe.coalesced":  "dedupe.duplicates coalesced 1 {request}",
	"dedupe.seen":       "dedupe.duplicates seen 1 {request}",
	"dedupe.busy":       "dedupe.duplicates busy 1 {request}",
	"dedupe.marked":     "dedupe.claims marked 1 {claim}",
	"dedupe.released":   "dedupe.claims released 1 {claim}",
	"dedupe.error":      "store.failures dedupe 1 {failure}",
}

// The kinds come from the source, so that a new one cannot go unmeasured or undocumented.
func TestEveryKindOfEventIsMeasuredAndDocumented(t *testing.T) {
	source := string(testkit.Must(os.ReadFile("../../transport/event.go")))
	manual := string(testkit.Must(os.ReadFile("../../docs/observing.md")))
	kinds := regexp.MustCompile(`Kind = "(.+?)"`).FindAllStringSubmatch(source, -1)
	testkit.Equal(t, "kinds", len(kinds), len(recorded))
	for _, match := range kinds {
		kind, s := transport.Kind(match[1]), newSDK(oteltrip.Config{})
		s.Emit(testkit.Get(t.Context(), "http://a.test/"), transport.Event{Kind: kind, Bytes: 7, Wait: 1500 * time.Millisecond})
		var got []string
		names := []string{match[1]}
		for _, one := range s.series(t) {
			names = append(names, one.name)
			got = append(got, fmt.Sprintf("%s %s %v %s", strings.TrimPrefix(one.name, "tripkit."),
				one.label("tripkit.outcome")+one.label("tripkit.layer"), one.value, one.unit))
		}
		slices.Sort(got)
		testkit.Equal(t, match[1], strings.Join(got, "; "), recorded[kind])
		for _, name := range names {
			testkit.Equal(t, name+" is in the manual", strings.Contains(manual, "`"+name+"`"), true)
		}
	}
}

func TestLabelsFollowTheConventions(t *testing.T) {
	for _, c := range []struct {
		config      oteltrip.Config
		method, url string
		status      int
		want        string
	}{
		{method: "GET", url: "https://API.Example.test/x", status: 200,
			want: "http.request.method=GET,http.response.status_code=200,server.address=api.example.test"},
		{method: "QUERY", url: "http://[::1]:8080/", want: "http.request.method=QUERY,server.address=::1,server.port=8080"},
		{method: "get", url: "http://a.test/", status: 999, want: "http.request.method=_OTHER,server.address=a.test"},
		{method: "GET", url: "http://a%ff.test/", want: "http.request.method=GET,server.address=a\uFFFD.test"},
		{config: oteltrip.Config{KnownMethods: []string{"PROPFIND"}, MaxHosts: -1},
			method: "PROPFIND", url: "http://a.test:81/", want: "http.request.method=PROPFIND,server.address=_OTHER"},
		{config: oteltrip.Config{Attributes: []attribute.KeyValue{attribute.String("app.client", "billing")}},
			method: "PUT", url: "http://a.test/", want: "app.client=billing,http.request.method=PUT,server.address=a.test"},
	} {
		s := newSDK(c.config)
		s.Emit(testkit.Request(t.Context(), c.method, c.url, nil), transport.Event{Kind: transport.EventPaused, Status: c.status})
		testkit.Equal(t, c.method+" "+c.url, text(s.series(t)[0].labels.ToSlice()...), c.want)
	}
}

func TestErrorsAreSortedIntoAFixedList(t *testing.T) {
	for _, c := range []struct {
		err  error
		want string
	}{
		{nil, ""},
		{&ratelimit.WaitError{Deadline: true}, "refused"},
		{fmt.Errorf("get http://a.test/?token=1: %w", context.Canceled), "canceled"},
		{retry.ErrAttemptTimeout, "timeout"},
		{&net.OpError{Op: "read", Err: os.ErrDeadlineExceeded}, "timeout"},
		{&net.OpError{Op: "dial", Err: &net.DNSError{IsNotFound: true}}, "dns"},
		{&tls.CertificateVerificationError{Err: errors.New("expired")}, "certificate"},
		{&fs.PathError{Op: "open", Err: fs.ErrPermission}, "file"},
		{&net.OpError{Op: "read", Err: errors.New("reset")}, "connection"},
		{io.ErrUnexpectedEOF, "connection"},
		{errors.New("anything"), "_OTHER"},
	} {
		s := newSDK(oteltrip.Config{})
		s.Emit(testkit.Get(t.Context(), "http://a.test/"), transport.Event{Kind: transport.EventRetryGaveUp, Err: c.err})
		testkit.Equal(t, fmt.Sprint(c.err), s.series(t)[0].label("error.type"), c.want)
	}
}

func TestTheGlobalProviderMayBeSetLater(t *testing.T) {
	observer, s := testkit.Must(oteltrip.New(oteltrip.Config{})), newSDK(oteltrip.Config{})
	if _, isSDK := otel.GetMeterProvider().(interface{ Shutdown(context.Context) error }); isSDK {
		t.Skip("the global provider delegates only once in a process")
	}
	otel.SetMeterProvider(s.meters)
	observer(t.Context(), transport.Event{Kind: transport.EventCacheMiss})
	testkit.Equal(t, "misses", s.totals(t, "tripkit.cache.requests", "tripkit.outcome")["miss"], 1)
}

func TestABadConfigNamesItsField(t *testing.T) {
	for field, config := range map[string]oteltrip.Config{
		"MaxLabelSets": {MaxLabelSets: -1},
		"KnownMethods": {KnownMethods: []string{"GET", ""}},
		"Attributes":   {Attributes: []attribute.KeyValue{{}}},
	} {
		if _, err := oteltrip.New(config); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
