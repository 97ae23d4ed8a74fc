package retry_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/retry"
)

func TestABusyProxyIsAskedAgain(t *testing.T) {
	for code, want := range map[int]int{403: 1, 407: 1, 429: 4, 502: 4, 503: 4} {
		proxy := httptest.NewServer(status(code))
		base := &http.Transport{Proxy: http.ProxyURL(testkit.Must(url.Parse(proxy.URL)))}
		attempts, _ := attemptsAt(base, testkit.Get(t.Context(), "https://a.test/"))
		testkit.Equal(t, fmt.Sprint("attempts after a ", code), attempts, want)
		proxy.Close()
	}
}

// A mutable connection loses all that is written once it is muted, as one does that a NAT has forgotten.
type mutable struct {
	net.Conn
	muted atomic.Bool
}

func (c *mutable) Write(p []byte) (int, error) {
	if c.muted.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestAttemptsLeaveAConnectionThatHasGoneSilent(t *testing.T) {
	play(t, func(s *scene) {
		base := testkit.Serve(s, s.protocol, fine)
		dial, dialled := base.DialContext, make(chan *mutable, 4)
		base.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn := &mutable{Conn: testkit.Must(dial(ctx, network, address))}
			dialled <- conn
			return conn, nil
		}
		s.stack = testkit.Must(retry.New(retry.Config{AttemptTimeout: time.Second})).Wrap(base)
		s.get()
		(<-dialled).muted.Store(true)
		testkit.Equal(s, "body", s.get().Text, "200")
	})
}

func TestAnUpgradeAfterATimeoutDoesNotAskToClose(t *testing.T) {
	play(t, func(s *scene) {
		s.protocol = testkit.HTTP1
		s.set(retry.Config{AttemptTimeout: time.Second}, hang, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, r.Header["Connection"])
		})
		testkit.Equal(s, "Connection", s.get("Connection: Upgrade", "Upgrade: websocket").Text, "[Upgrade]")
	})
}
