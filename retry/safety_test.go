package retry_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

func TestAPostIsNotDoneTwice(t *testing.T) {
	play(t, func(s *scene) {
		for name, answer := range map[string]http.HandlerFunc{
			"a 502": status(502), "a lost connection": drop, "a bare 429": status(429), "a 503 with Retry-After": status(503, "Retry-After: 1"), "a timeout": hang,
		} {
			for _, method := range []string{http.MethodPost, http.MethodPatch, "PURGE"} {
				s.set(retry.Config{AttemptTimeout: time.Second, Decide: func(retry.Attempt) bool { return true }}, answer, fine)
				_, _ = testkit.Try(s.stack, s.upload(method))
				s.wantArrivals(method+" after "+name, "[0s]")
				s.wantGaveUp("unsafe to repeat")
			}
		}
	})
}

func TestASafeRepeatSendsTheSameBytes(t *testing.T) {
	play(t, func(s *scene) {
		for name, c := range map[string]struct {
			req     *http.Request
			failure http.HandlerFunc
		}{
			"PUT":                    {s.upload(http.MethodPut), drop},
			"DELETE":                 {s.upload(http.MethodDelete), status(503)},
			"an Idempotency-Key":     {s.upload(http.MethodPost, "Idempotency-Key: k"), status(502)},
			"the caller's word":      {s.upload(http.MethodPost).WithContext(retry.WithIdempotent(s.Context())), status(502)},
			"a 429 with Retry-After": {s.upload(http.MethodPost), status(429, "Retry-After: 1")},
		} {
			s.set(retry.Config{}, c.failure, func(_ http.ResponseWriter, r *http.Request) {
				testkit.Equal(s, "the key", r.Header.Get("Idempotency-Key"), c.req.Header.Get("Idempotency-Key"))
			})
			s.send(c.req)
			testkit.Equal(s, "bodies with "+name, fmt.Sprint(s.bodies), "[data data]")
		}
	})
}

func TestAOneShotUploadIsNeitherBufferedNorRepeated(t *testing.T) {
	play(t, func(s *scene) {
		s.set(retry.Config{}, status(503), fine)
		req := s.upload(http.MethodPut)
		req.GetBody = nil
		testkit.Equal(s, "the answer", s.send(req).Text, "503")
		s.wantGaveUp("body cannot be replayed")

		s.set(retry.Config{}, status(503), fine)
		req = s.upload(http.MethodPut)
		req.GetBody = func() (io.ReadCloser, error) { return nil, errors.New("the file is gone") }
		testkit.Equal(s, "the answer if GetBody fails", s.send(req).Text, "503")
	})
}

// attemptsAt returns the outcome of req on a real network, and how often it was tried.
func attemptsAt(base http.RoundTripper, req *http.Request) (attempts int, err error) {
	counted := transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		attempts++
		return base.RoundTrip(req)
	})
	_, err = testkit.Try(testkit.Must(retry.New(retry.Config{BaseDelay: time.Millisecond})).Wrap(counted), req)
	return attempts, err
}

func TestAPostThatWasNeverSentIsRepeated(t *testing.T) {
	server := httptest.NewServer(fine)
	server.Close()
	attempts, err := attemptsAt(&http.Transport{}, testkit.Request(t.Context(), http.MethodPost, server.URL, strings.NewReader("data")))
	testkit.Equal(t, "attempts", attempts, 4)
	testkit.Equal(t, "the error is still a refused connection", errors.Is(err, syscall.ECONNREFUSED), true)
}

func TestErrorsThatCannotHealGetOneAttempt(t *testing.T) {
	for _, h2 := range []bool{false, true} {
		server := httptest.NewUnstartedServer(fine)
		server.EnableHTTP2, server.Config.ErrorLog = h2, log.New(io.Discard, "", 0)
		server.StartTLS()
		defer server.Close()

		attempts, err := attemptsAt(&http.Transport{ForceAttemptHTTP2: h2}, testkit.Get(t.Context(), server.URL))
		_, typed := errors.AsType[*tls.CertificateVerificationError](err)
		testkit.Equal(t, "one attempt at an untrusted certificate, and its error", attempts == 1 && typed, true)

		for _, req := range []*http.Request{testkit.Get(t.Context(), server.URL, "X-Bad: a\nb"), testkit.Get(t.Context(), "gopher://a.test/")} {
			attempts, err = attemptsAt(server.Client().Transport, req)
			testkit.Equal(t, fmt.Sprint("one attempt after ", err), attempts == 1 && err != nil, true)
		}
	}
	for want, lookup := range map[int]*net.DNSError{1: {IsNotFound: true}, 4: {IsTemporary: true}} {
		base := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return nil, lookup }}
		attempts, _ := attemptsAt(base, testkit.Get(t.Context(), page))
		testkit.Equal(t, "attempts after a failed lookup", attempts, want)
	}
}

// goAway speaks HTTP/2 until the first request has begun, and then leaves, saying that
// it took the streams up to last.
func goAway(conn net.Conn, last uint32, code http2.ErrCode) {
	defer conn.Close()
	io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface))) //nolint:errcheck // the next read fails too
	framer := http2.NewFramer(conn, conn)
	for err := framer.WriteSettings(); err == nil; {
		var frame http2.Frame
		if frame, err = framer.ReadFrame(); err == nil && frame.Header().Type == http2.FrameData {
			_ = framer.WriteGoAway(last, code, nil)
			_ = conn.(*net.TCPConn).CloseWrite()
			io.Copy(io.Discard, conn)
			return
		}
	}
}

// goingAway gives its first connection to goAway.
type goingAway struct {
	net.Listener
	last uint32
	code http2.ErrCode
	gone atomic.Bool
}

func (l *goingAway) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil || l.gone.Swap(true) {
		return conn, err
	}
	go goAway(conn, l.last, l.code)
	return l.Accept()
}

func TestAGoawayRepeatsOnlyAnUploadThatWasNotTaken(t *testing.T) {
	var h2c http.Protocols
	h2c.SetUnencryptedHTTP2(true)
	for _, c := range []struct {
		last uint32
		code http2.ErrCode
		want string
	}{{0, http2.ErrCodeNo, "data"}, {1, http2.ErrCodeNo, ""}, {1, http2.ErrCodeRefusedStream, ""}} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { io.Copy(w, r.Body) }))
		server.Listener, server.Config.Protocols = &goingAway{Listener: server.Listener, last: c.last, code: c.code}, &h2c
		server.Start()
		stack := testkit.Must(retry.New(retry.Config{AttemptTimeout: time.Minute})).Wrap(&http.Transport{Protocols: &h2c})
		echoed, err := testkit.Try(stack, testkit.Request(t.Context(), http.MethodPost, server.URL, strings.NewReader("data")))
		testkit.Equal(t, fmt.Sprint("the echo, with the error ", err), echoed.Text, c.want)
		testkit.Equal(t, "failed", err != nil, c.want == "")
		server.Close()
	}
}
