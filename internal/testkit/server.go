// Package testkit holds the servers and helpers that our tests share.
package testkit

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

// A Protocol is a version of HTTP.
type Protocol string

// The protocols that Serve speaks.
const (
	HTTP1 Protocol = "HTTP/1.1"
	HTTP2 Protocol = "HTTP/2"
)

// Serve runs a real http.Server on an in-memory network, so that it works in a synctest
// bubble, and returns a Transport that reaches it for every http:// host.
// Both stop when the test ends.
func Serve(t testing.TB, protocol Protocol, handler http.HandlerFunc) *http.Transport {
	var protocols http.Protocols
	protocols.SetHTTP1(protocol == HTTP1)
	protocols.SetUnencryptedHTTP2(protocol == HTTP2)
	server := httptest.NewTestServer(t, handler)
	server.Config.Protocols = &protocols
	base := server.Client().Transport.(*http.Transport)
	base.Protocols, base.MaxIdleConnsPerHost = &protocols, 64
	t.Cleanup(server.CloseClientConnections) // or closing would wait for handlers that never end
	return base
}

// Flush sends what a handler has written so far.
func Flush(w http.ResponseWriter) { _ = http.NewResponseController(w).Flush() }

// Cut sends what a handler has written so far and then drops the connection.
func Cut(w http.ResponseWriter) {
	Flush(w)
	panic(http.ErrAbortHandler)
}
