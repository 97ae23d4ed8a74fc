package integration

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/coder/websocket"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

// everything turns on each option that holds on to a response.
func everything() (config tripkit.Config) {
	config.Cache.TTL, config.Retry.AttemptTimeout, config.RateLimit.MaxInFlight = time.Hour, time.Minute, 1
	config.Guard.Set, config.Coalesce.ShareAll = dedupe.NewMemorySet(), true
	return config
}

// eachWay reaches origin through a Kit in the client, and through one in a reverse proxy.
func eachWay(t *testing.T, origin *site, visit func(client *http.Client, url string)) {
	client, front := newKit(t, everything()).Client(nil), reverseProxy(t, origin)
	for range 2 {
		visit(client, origin.URL)
		visit(front.Client(), front.URL)
	}
	origin.got(t, 4)
}

func TestAWebSocketPassesThrough(t *testing.T) {
	origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
		conn := websocket.NetConn(r.Context(), testkit.Must(websocket.Accept(w, r, nil)), websocket.MessageText)
		defer conn.Close()
		io.Copy(conn, conn)
	})
	eachWay(t, origin, func(client *http.Client, url string) {
		conn, _, err := websocket.Dial(t.Context(), url, &websocket.DialOptions{HTTPClient: client})
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(websocket.StatusNormalClosure, "")
		for _, message := range []string{"one", "two"} {
			testkit.Equal(t, "writing", conn.Write(t.Context(), websocket.MessageText, []byte(message)), nil)
			_, echo, _ := conn.Read(t.Context())
			testkit.Equal(t, "the echo", string(echo), message)
		}
	})
}

func TestEachEventArrivesBeforeTheNextIsSent(t *testing.T) {
	received := make(chan struct{})
	origin := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for i := range 3 {
			fmt.Fprintf(w, "data: %d\n", i)
			testkit.Flush(w)
			<-received
		}
	})
	eachWay(t, origin, func(client *http.Client, url string) {
		resp := testkit.Must(client.Get(url))
		defer resp.Body.Close()
		events := 0
		for lines := bufio.NewScanner(resp.Body); lines.Scan(); events++ {
			testkit.Equal(t, "the event", lines.Text(), fmt.Sprint("data: ", events))
			received <- struct{}{}
		}
		testkit.Equal(t, "events", events, 3)
	})
}

func TestHTTP2OverTLSThroughATunnel(t *testing.T) {
	origin := unstarted(t, flakyPage())
	origin.EnableHTTP2 = true
	origin.StartTLS()
	tunnel := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		far := testkit.Must(net.Dial("tcp", origin.Listener.Addr().String()))
		near, _, _ := http.NewResponseController(w).Hijack()
		io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer far.Close()
			io.Copy(far, near)
		}()
		defer near.Close()
		io.Copy(near, far)
	})
	origin.Client().Transport.(*http.Transport).Proxy = http.ProxyURL(testkit.Must(url.Parse(tunnel.URL)))
	client := newKit(t, tripkit.Config{}).Client(origin.Client())
	first := get(t, client, origin.URL)
	testkit.Equal(t, "the protocol", first.Proto == "HTTP/2.0" && first.TLS != nil, true)
	testkit.Equal(t, "the next", transport.ReportOf(get(t, client, origin.URL).Response).Cache, transport.CacheHit)
	origin.got(t, 2)
	tunnel.got(t, 1)
}

func TestAClientCertificateIsCachedOnlyUnderAName(t *testing.T) {
	for name, want := range map[string]int32{"": 4, "billing": 2} {
		origin := unstarted(t, flakyPage())
		origin.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
		origin.StartTLS()
		origin.Client().Transport.(*http.Transport).TLSClientConfig.Certificates = origin.TLS.Certificates
		client := newKit(t, tripkit.Config{Identity: name}).Client(origin.Client())
		for range 3 {
			testkit.Equal(t, "a warning", transport.ReportOf(get(t, client, origin.URL).Response).Warning != "", name == "")
		}
		origin.got(t, want)
	}
}
