// Package testkit holds the servers and helpers that our tests share.
package testkit

import (
	"context"
	"net"
	"net/http"
	"sync"
	"testing"
)

// A Protocol is a version of HTTP.
type Protocol string

// The protocols that Serve speaks.
const (
	HTTP1 Protocol = "HTTP/1.1"
	HTTP2 Protocol = "HTTP/2"
)

// Serve runs a real http.Server over net.Pipe, so that it works in a synctest
// bubble, and returns a Transport that reaches it for every http:// host.
// Both stop when the test ends.
func Serve(t testing.TB, protocol Protocol, handler http.HandlerFunc) *http.Transport {
	var protocols http.Protocols
	protocols.SetHTTP1(protocol == HTTP1)
	protocols.SetUnencryptedHTTP2(protocol == HTTP2)
	listener := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	server := &http.Server{Handler: handler, Protocols: &protocols}
	go server.Serve(listener) //nolint:errcheck // always ErrServerClosed
	base := &http.Transport{DialContext: listener.dial, Protocols: &protocols, MaxIdleConnsPerHost: 64}
	t.Cleanup(func() {
		base.CloseIdleConnections()
		_ = listener.Close()
		_ = server.Close()
	})
	return base
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *pipeListener) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.conns <- server:
		return client, nil
	case <-l.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

// Flush sends what a handler has written so far.
func Flush(w http.ResponseWriter) { _ = http.NewResponseController(w).Flush() }

// Cut sends what a handler has written so far and then drops the connection.
func Cut(w http.ResponseWriter) {
	Flush(w)
	panic(http.ErrAbortHandler)
}
