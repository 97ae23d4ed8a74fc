package oteltrip

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"io/fs"
	"net"

	"tripkit.example/tripkit/transport"
)

// errorType sorts an error into a fixed list. Its Go type would mostly name a
// wrapper, and its text is unbounded and may quote anything.
func errorType(err error) string {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, transport.ErrRefused):
		return "refused"
	case errors.Is(err, context.Canceled):
		return "canceled"
	case isTimeout(err):
		return "timeout"
	case has[*net.DNSError](err):
		return "dns"
	case has[*tls.CertificateVerificationError](err):
		return "certificate"
	case has[*fs.PathError](err):
		return "file"
	case has[*net.OpError](err), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "connection"
	}
	return other
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout() || errors.Is(err, context.DeadlineExceeded)
}

func has[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
