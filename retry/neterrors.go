package retry

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
)

// net/http and crypto/tls export no types for these errors, so their text has to tell.
var (
	unsentTexts = []string{"net/http: TLS handshake timeout", "; REFUSED_STREAM"} // of one stream: RFC 9113 §8.7
	brokenTexts = []string{
		"http: server closed idle connection", "http2: client conn", "GOAWAY", "stream error: stream ID",
		"http: unexpected EOF reading trailer", "http: suspiciously long trailer", // both also stand for a cut in it
	}
	passingAlerts = []string{"tls: internal error", "tls: bad record MAC"}
)

// disconnects are how a lost connection shows when nothing has wrapped it.
var disconnects = []error{
	io.EOF, io.ErrUnexpectedEOF, io.ErrClosedPipe, net.ErrClosed,
	syscall.ECONNRESET, syscall.ECONNREFUSED, syscall.ECONNABORTED, syscall.EPIPE,
}

// canHeal reports whether err is known to be a passing fault of the network.
// Anything else, such as a bad certificate or header, would only fail again.
func canHeal(err error) bool {
	if _, badAddress := errors.AsType[*net.AddrError](err); badAddress || errors.Is(err, context.Canceled) {
		return false
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return !lookup.IsNotFound
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		switch op.Op {
		case "remote error", "local error":
			return mentions(op, passingAlerts)
		case "proxyconnect":
			return canHeal(op.Err)
		}
		return true
	}
	return isTimeout(err) || mentions(err, brokenTexts) ||
		slices.ContainsFunc(disconnects, func(known error) bool { return errors.Is(err, known) })
}

func isTimeout(err error) bool {
	fault, ok := errors.AsType[net.Error](err)
	return ok && fault.Timeout()
}

// isProxyAnswer reports whether err is one of statuses in answer to CONNECT, of which
// net/http keeps only the reason phrase.
func isProxyAnswer(err error, statuses []int) bool {
	return slices.ContainsFunc(statuses, func(status int) bool { return err.Error() == http.StatusText(status) })
}

// neverSent reports whether err proves that the server did not take the request.
func neverSent(err error) bool {
	if _, ofClient := errors.AsType[*url.Error](err); ofClient {
		return false // a client below may have been redirected first
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Op == "dial" || op.Op == "proxyconnect" || op.Op == "socks connect"
	}
	_, lookupFailed := errors.AsType[*net.DNSError](err)
	return lookupFailed || mentions(err, unsentTexts)
}

func mentions(err error, texts []string) bool {
	return err != nil && slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(err.Error(), text) })
}
