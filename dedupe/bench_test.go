package dedupe_test

import (
	"context"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

var kibibyte = strings.Repeat("x", 1024)

// instantOrigin answers in process. Its Link makes it a trusted base.
type instantOrigin struct {
	link.Link
	header http.Header
}

func (o instantOrigin) RoundTrip(req *http.Request) (*http.Response, error) {
	body := io.NopCloser(strings.NewReader(kibibyte))
	return &http.Response{StatusCode: http.StatusOK, Header: o.header, Body: body, ContentLength: 1024, Request: req}, nil
}

func instant(headerLines ...string) http.RoundTripper {
	origin := instantOrigin{link.To(nil), http.Header{}}
	testkit.AddLines(origin.header, headerLines...)
	return origin
}

// benchmarkGets reads whole answers under a context that can be cancelled.
func benchmarkGets(b *testing.B, stack http.RoundTripper, site string, newURLs bool) {
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	req, buffer := testkit.Get(ctx, site+"/products/item?page=1", "Accept: */*", "User-Agent: bench"), make([]byte, 32<<10)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if newURLs {
			req.URL.RawQuery = "page=" + strconv.Itoa(i)
		}
		resp, err := stack.RoundTrip(req)
		for err == nil {
			_, err = resp.Body.Read(buffer)
		}
		if err != io.EOF {
			b.Fatal(err)
		}
		resp.Body.Close()
	}
}

func BenchmarkGuard(b *testing.B) {
	const site = "https://shop.example"
	b.Run("bare", func(b *testing.B) { benchmarkGets(b, instant(), site, true) })
	b.Run("memory", func(b *testing.B) {
		benchmarkGets(b, guardOf(dedupe.GuardConfig{}).Wrap(instant()), site, true)
	})
	b.Run("file", func(b *testing.B) {
		benchmarkGets(b, guardOf(dedupe.GuardConfig{Set: openFile(b, seenPath(b))}).Wrap(instant()), site, true)
	})
}

func BenchmarkLoneCaller(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, kibibyte) }))
	defer server.Close()
	for _, c := range []struct {
		name               string
		base               http.RoundTripper
		coalesced, newURLs bool
	}{
		{"uncacheable, one URL", instant(), true, false},
		{"uncacheable, new URLs", instant(), true, true},
		{"fresh", instant("Cache-Control: max-age=60"), true, true},
		{"loopback, bare", server.Client().Transport, false, true},
		{"loopback, one URL", server.Client().Transport, true, false},
		{"loopback, new URLs", server.Client().Transport, true, true},
	} {
		if c.coalesced {
			c.base = transport.Chain(c.base, coalescerOf(dedupe.CoalescerConfig{}))
		}
		b.Run(c.name, func(b *testing.B) { benchmarkGets(b, c.base, server.URL, c.newURLs) })
	}
}

// BenchmarkReopen times OpenFile on ten million marks, or on a hundredth of that under -short.
func BenchmarkReopen(b *testing.B) {
	marks := 10_000_000
	if testing.Short() {
		marks /= 100
	}
	path, empty := seenPath(b), liveHeap()
	set, batch := openFile(b, path), make([]dedupe.Fingerprint, 1000)
	for range marks / len(batch) {
		for i := range batch {
			binary.LittleEndian.PutUint64(batch[i][:], rand.Uint64())
		}
		check(b, set.Mark(b.Context(), batch, 0))
	}
	grown := liveHeap() - empty
	for b.Loop() {
		check(b, set.Close())
		set = openFile(b, path)
	}
	b.ReportMetric(grown/float64(marks), "B/mark-added")
	b.ReportMetric((liveHeap()-empty)/float64(marks), "B/mark-reopened")
	testkit.Equal(b, "marks", testkit.Must(set.Count(b.Context())), int64(marks))
}

func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
