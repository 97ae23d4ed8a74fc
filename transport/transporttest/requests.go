package transporttest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"tripkit.example/tripkit/internal/reqbody"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

// patience is how long a clause waits for what should happen at once.
const patience = 10 * time.Second

func requestIsUnchanged(f *fixture) {
	url := f.serve(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Cache-Control", "no-cache") })
	for range 2 { // a cache revalidates the second time
		req := f.get(url+"/a/../b?z=1&a=2#c", "Accept: text/html")
		before := req.Clone(req.Context())
		_, _ = testkit.Try(f.stack, req) // a guard may refuse
		if !reflect.DeepEqual(req, before) {
			f.Errorf("the request changed from %+v to %+v", before, req)
		}
	}
}

type watchedBody struct {
	io.Reader
	closed chan struct{}
	once   sync.Once
}

func (b *watchedBody) Close() error {
	b.once.Do(func() { close(b.closed) })
	return nil
}

func requestBodyIsClosed(f *fixture) {
	url := f.serve(func(http.ResponseWriter, *http.Request) {})
	cancelled, cancel := context.WithCancel(f.Context())
	cancel()
	for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodPost} {
		for _, ctx := range []context.Context{cancelled, f.Context(), f.Context()} {
			body := &watchedBody{Reader: strings.NewReader("data"), closed: make(chan struct{})}
			_, _ = testkit.Try(f.stack, testkit.Request(ctx, method, url, body))
			f.await(body.closed, "closing the body of a "+method)
		}
	}
}

func uploadSurvives(f *fixture) {
	url := f.serve(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	stack := f.over(func(req *http.Request) (*http.Response, error) {
		if req.ContentLength != 4 || req.GetBody == nil {
			f.Errorf("ContentLength is %d, and GetBody is set: %v", req.ContentLength, req.GetBody != nil)
		}
		return f.base.RoundTrip(req)
	})
	page := testkit.Fetch(f, stack, testkit.Request(f.Context(), http.MethodPost, url, strings.NewReader("data")))
	testkit.Equal(f, "the upload", page.Text, "data")
}

func waitsEndWithContext(f *fixture) {
	url := f.serve(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/body" {
			testkit.Flush(w)
		}
		<-r.Context().Done()
	})
	for _, path := range []string{"/head", "/body"} {
		f.together(func() {
			ctx, cancel := context.WithTimeout(f.Context(), 20*time.Millisecond)
			defer cancel()
			_, err := testkit.Try(f.stack, testkit.Get(ctx, url+path))
			if !errors.Is(err, transport.ErrRefused) && (!errors.Is(err, context.DeadlineExceeded) || !os.IsTimeout(err)) {
				f.Errorf("%s: got %v, want a timeout that is context.DeadlineExceeded", path, err)
			}
		})
	}
}

func errorsKeepTheirType(f *fixture) {
	cause := &net.OpError{Op: "dial", Err: os.ErrDeadlineExceeded}
	_, err := testkit.Try(f.over(failWith(cause)), f.get("http://127.0.0.1/"))
	if found, _ := errors.AsType[*net.OpError](err); found != cause || !errors.Is(err, os.ErrDeadlineExceeded) || !os.IsTimeout(err) {
		f.Errorf("got %#v, want a timeout that wraps %v", err, cause)
	}
}

type idleCloser struct {
	http.RoundTripper
	closed atomic.Bool
}

func (c *idleCloser) CloseIdleConnections() { c.closed.Store(true) }

func idleConnectionsClose(f *fixture) {
	base := &idleCloser{}
	(&http.Client{Transport: f.layer.Wrap(base)}).CloseIdleConnections()
	testkit.Equal(f, "the base was reached", base.closed.Load(), true)
}

func panicLeavesNobodyWaiting(f *fixture) {
	url := f.serve(func(http.ResponseWriter, *http.Request) {})
	var healed atomic.Bool
	stack := f.over(func(req *http.Request) (*http.Response, error) {
		if !healed.Load() {
			time.Sleep(5 * time.Millisecond) // lets the others line up
			panic("broken base")
		}
		return f.base.RoundTrip(req)
	})
	f.together(func() {
		defer func() { _ = recover() }()
		if _, err := testkit.Try(stack, f.get(url)); err == nil {
			f.Error("a panic became a success")
		}
	})
	healed.Store(true)
	ctx, cancel := context.WithTimeout(f.Context(), patience)
	defer cancel()
	testkit.Fetch(f, stack, testkit.Get(ctx, url))
}

func noSecretIsShown(f *fixture) {
	const secret = "hunter2"
	url := strings.Replace(f.serve(func(http.ResponseWriter, *http.Request) {}), "//", "//ann:"+secret+"@", 1)
	broken := f.over(failWith(io.ErrUnexpectedEOF))
	var shown []any
	for _, stack := range []http.RoundTripper{broken, f.stack, f.stack} {
		page, err := testkit.Try(stack, f.get(url+"/?api_key="+secret, "Authorization: "+secret, "Cookie: s="+secret))
		shown = append(shown, err, transport.ReportOf(page.Response))
	}
	if text := fmt.Sprintf("%+v %+v", shown, f.events.Of("")); strings.Contains(text, secret) {
		f.Errorf("a secret is shown in %s", text)
	}
}

func failWith(err error) transport.RoundTripperFunc {
	return func(req *http.Request) (*http.Response, error) {
		reqbody.Close(req)
		return nil, err
	}
}

// together runs call in three goroutines at once, and waits for them.
func (f *fixture) together(call func()) {
	var group sync.WaitGroup
	for range 3 {
		group.Go(call)
	}
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	f.await(done, "the return of all callers")
}

func (f *fixture) await(done <-chan struct{}, what string) {
	f.Helper()
	select {
	case <-done:
	case <-time.After(patience):
		f.Fatalf("gave up waiting for %s", what)
	}
}
