package transporttest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

func responseShowsWhatWasSent(f *fixture) {
	url := f.serve(func(http.ResponseWriter, *http.Request) {})
	stack := f.over(func(req *http.Request) (*http.Response, error) {
		req = req.Clone(req.Context())
		req.Header.Set("X-Added", "below")
		return f.base.RoundTrip(req)
	})
	page := testkit.Fetch(f, stack, f.get(url))
	if page.Request == nil || page.Request.Header.Get("X-Added") != "below" {
		f.Errorf("resp.Request is %+v", page.Request)
	}
}

func responseBelongsToCaller(f *fixture) {
	url := f.serve(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Colour", "red") })
	for range 2 { // the second round comes from any cache
		f.together(func() {
			page, err := testkit.Try(f.stack, f.get(url))
			if errors.Is(err, transport.ErrRefused) {
				return
			}
			if err != nil || page.Request == nil || page.Header.Get("X-Colour") != "red" || page.Header.Get("X-Extra") != "" {
				f.Errorf("got %+v, %v", page.Response, err)
				return
			}
			page.Header["X-Colour"][0] = "blue"
			page.Header.Set("X-Extra", "1")
		})
	}
}

func identitiesAreKeptApart(f *fixture) {
	url := f.serve(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("Authorization")) })
	for _, user := range []string{"ann", "bob", ""} {
		req := testkit.Get(transport.WithIdentity(f.Context(), user), url, "Authorization: "+user)
		testkit.Equal(f, "the page's owner", testkit.Fetch(f, f.stack, req).Text, user)
	}
}

func firstBytesArriveAtOnce(f *fixture) {
	url := f.serve(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "first")
		testkit.Flush(w)
		<-r.Context().Done()
	})
	ctx, cancel := context.WithTimeout(f.Context(), patience)
	defer cancel()
	resp := f.open(testkit.Get(ctx, url))
	defer resp.Body.Close()
	got := make([]byte, 1024)
	n, err := io.ReadAtLeast(resp.Body, got, len("first"))
	if string(got[:n]) != "first" || ctx.Err() != nil {
		f.Errorf("got %q, %v", got[:n], err)
	}
	cancel()
}

func memoryDoesNotFollowBody(f *fixture) {
	const size, allowed = 32 << 20, 16 << 20
	block := make([]byte, 256<<10)
	url := f.serve(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(size))
		for range size / len(block) {
			_, _ = w.Write(block)
		}
	})
	before := liveHeap()
	resp := f.open(f.get(url))
	defer resp.Body.Close()
	if _, err := io.CopyN(io.Discard, resp.Body, size-1); err != nil {
		f.Fatal(err)
	}
	if grown := liveHeap() - before; grown > allowed {
		f.Errorf("a body of %d MiB holds %d MiB", size>>20, grown>>20)
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func upgradeStaysWritable(f *fixture) {
	url := f.serve(func(w http.ResponseWriter, _ *http.Request) {
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			f.Error(err)
			return
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		_, _ = io.CopyN(conn, buffered, 4)
	})
	resp := f.open(f.get(url, "Connection: Upgrade", "Upgrade: echo"))
	defer resp.Body.Close()
	conn, ok := resp.Body.(io.ReadWriter)
	if !ok {
		f.Fatalf("a %T cannot be written to", resp.Body)
	}
	_, _ = io.WriteString(conn, "ping")
	echo, _ := io.ReadAll(conn)
	testkit.Equal(f, "the echo", string(echo), "ping")
}

func cutBodyIsAnError(f *fixture) {
	url := f.serve(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/sized" {
			w.Header().Set("Content-Length", "100")
		}
		_, _ = io.WriteString(w, "the beginning")
		testkit.Cut(w)
	})
	for _, path := range []string{"/sized", "/sized", "/chunked", "/chunked"} {
		if page, err := testkit.Try(f.stack, f.get(url+path)); err == nil || errors.Is(err, transport.ErrRefused) {
			f.Errorf("%s: got %q, %v", path, page.Text, err)
		}
	}
}

func interruptedBodyIsNotKept(f *fixture) {
	url := f.serve(func(w http.ResponseWriter, _ *http.Request) {
		testkit.Flush(w) // so that no length is declared
		_, _ = io.WriteString(w, "the whole page")
	})
	var body *testkit.OvertakenBody
	stack := f.over(func(req *http.Request) (*http.Response, error) {
		resp, err := f.base.RoundTrip(req)
		if err == nil && body == nil {
			body = testkit.Overtake(resp.Body)
			resp.Body = body
		}
		return resp, err
	})
	resp, err := stack.RoundTrip(f.get(url))
	if err != nil {
		f.Fatal(err)
	}
	var reader sync.WaitGroup
	reader.Go(func() { _, _ = io.Copy(io.Discard, resp.Body) })
	<-body.Reading
	resp.Body.Close()
	reader.Wait()
	testkit.Equal(f, "the page, asked for again", testkit.Fetch(f, stack, f.get(url)).Text, "the whole page")
}

func oddHeadersDoNoHarm(f *fixture) {
	values := []string{"", "-1", "NaN", "1e999", strings.Repeat("9", 40), `"`, `max-age="`, ",;=,", "é", "http://[", "Thu, 31 Feb 0000"}
	url := f.serve(func(w http.ResponseWriter, r *http.Request) {
		i, _ := strconv.Atoi(r.URL.Path[1:])
		for name := range strings.FieldsSeq(`Age Cache-Control Content-Location Content-Range Content-Type Date ETag
			Expires Last-Modified Location RateLimit Retry-After Vary X-RateLimit-Remaining X-RateLimit-Reset`) {
			w.Header().Set(name, values[i])
		}
		_, _ = io.WriteString(w, "fine")
	})
	for i := range values {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			page := testkit.Fetch(f, f.stack, testkit.Request(f.Context(), method, fmt.Sprint(url, "/", i), nil))
			testkit.Equal(f, "the body under "+values[i], page.Text, "fine")
		}
	}
}
