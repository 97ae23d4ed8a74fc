package main

import (
	"bytes"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/internal/testkit"
)

const (
	fresh       = "max-age=3600"
	mustAsk     = "no-cache"
	uncacheable = "no-store"
	address     = "https://api.site.test/v1/items/"
)

var sizes = []struct {
	name  string
	bytes int
}{{"1 KiB", 1 << 10}, {"64 KiB", 64 << 10}, {"1 MiB", 1 << 20}}

// An origin answers in the process, with 12 ordinary fields and a Vary.
type origin struct {
	header          http.Header
	body            []byte
	sent, confirmed atomic.Int64
}

func newOrigin(size int, cacheControl string) *origin {
	o := &origin{header: http.Header{}, body: storetest.Body(1, size)}
	testkit.AddLines(o.header,
		"Cache-Control: "+cacheControl, "Content-Length: "+strconv.Itoa(size), "Content-Type: application/json; charset=utf-8",
		"Date: "+time.Now().UTC().Format(http.TimeFormat), `ETag: "33a64df551425fcc55e4d42a148795d9f25f89d4"`,
		"Last-Modified: Wed, 21 Oct 2015 07:28:00 GMT", "Server: nginx", "Strict-Transport-Security: max-age=31536000; includeSubDomains",
		"Access-Control-Allow-Origin: *", "X-Content-Type-Options: nosniff", "X-Frame-Options: DENY",
		"X-Request-Id: 7c9e6679-7425-40de-944b-e07fc1f90ae7", "Vary: Accept-Encoding")
	return o
}

func (o *origin) RoundTrip(req *http.Request) (*http.Response, error) {
	resp := &http.Response{Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: o.header.Clone(), Request: req}
	if len(req.Header["If-None-Match"]) > 0 {
		o.confirmed.Add(1)
		resp.StatusCode, resp.Status, resp.Body = http.StatusNotModified, "304 Not Modified", http.NoBody
		delete(resp.Header, "Content-Length")
		return resp, nil
	}
	o.sent.Add(1)
	resp.StatusCode, resp.Status = http.StatusOK, "200 OK"
	resp.ContentLength, resp.Body = int64(len(o.body)), io.NopCloser(bytes.NewReader(o.body))
	return resp, nil
}

// canned is an origin that costs nothing, for layers that are too quick to time
// beside a real one.
type canned struct{ resp http.Response }

func newCanned() *canned {
	return &canned{http.Response{StatusCode: http.StatusOK, Header: newOrigin(0, fresh).header, Body: http.NoBody}}
}

func (c *canned) RoundTrip(req *http.Request) (*http.Response, error) {
	resp := c.resp
	resp.Request = req
	return &resp, nil
}

// A caller sends one request again and again, and reads each body to its end.
type caller struct {
	b      *testing.B
	stack  http.RoundTripper
	req    *http.Request
	size   int
	buffer []byte
}

func newCaller(b *testing.B, stack http.RoundTripper, size int) *caller {
	req := testkit.Get(b.Context(), address+"0", "Accept: application/json", "User-Agent: bench/1.0")
	return &caller{b, stack, req, size, make([]byte, 32<<10)}
}

func (c *caller) fetch() {
	resp, err := c.stack.RoundTrip(c.req)
	if err != nil {
		c.b.Error(err)
		return
	}
	c.read(resp.Body)
	resp.Body.Close()
}

func (c *caller) fetchItem(n int) {
	c.req.URL.Path = "/v1/items/" + strconv.Itoa(n)
	c.fetch()
}

func (c *caller) fetchItems(count int) {
	for n := range count {
		c.fetchItem(n)
	}
}

func (c *caller) read(body io.Reader) {
	for total := 0; ; {
		n, err := body.Read(c.buffer)
		if total += n; err != nil {
			if err != io.EOF || total != c.size {
				c.b.Errorf("read %d of %d bytes: %v", total, c.size, err)
			}
			return
		}
	}
}

// A crowd is copies of a caller, each for a goroutine.
type crowd struct {
	callers []*caller
	steps   int // so far
}

func (c *caller) crowdOf(goroutines int) *crowd {
	callers := make([]*caller, goroutines)
	for i := range callers {
		callers[i] = newCaller(c.b, c.stack, c.size)
		callers[i].req = c.req.Clone(c.req.Context())
	}
	return &crowd{callers: callers}
}

// run shares out count more steps, each with a new number.
func (c *crowd) run(count int, step func(c *caller, n int)) {
	var next atomic.Int64
	next.Store(int64(c.steps))
	c.steps += count
	var group sync.WaitGroup
	for _, own := range c.callers {
		group.Go(func() {
			for n := int(next.Add(1)); n <= c.steps; n = int(next.Add(1)) {
				step(own, n)
			}
		})
	}
	group.Wait()
}

// time runs the steps of a benchmark.
func (c *crowd) time(b *testing.B, step func(c *caller, n int)) {
	b.ResetTimer()
	c.run(b.N, step)
	b.StopTimer()
}

// A contender puts its layers on an origin.
type contender struct {
	name string
	wrap func(b *testing.B, base http.RoundTripper) http.RoundTripper
}

// race runs the same work for each contender.
func race(b *testing.B, target float64, contenders []contender, work func(*testing.B, contender)) {
	for _, c := range contenders {
		b.Run(c.name, func(b *testing.B) {
			work(b, c)
			aimFor(b, target)
		})
	}
}

func aimFor(b *testing.B, target float64) { b.ReportMetric(target, "target") }

// bySize runs work for each size of body, with that size's target.
func bySize(b *testing.B, targets [3]float64, contenders []contender, work func(*testing.B, contender, int), floorOf func(*testing.B, int)) {
	for i, size := range sizes {
		b.Run(size.name, func(b *testing.B) {
			race(b, targets[i], contenders, func(b *testing.B, c contender) { work(b, c, size.bytes) })
			if floorOf != nil {
				b.Run(floor, func(b *testing.B) { floorOf(b, size.bytes) })
			}
		})
	}
}
