package identity

import "net/http"

// A baseKind is what can be told of a base before it has answered.
type baseKind uint32

const (
	opaqueBase baseKind = iota + 1
	plainBase
	diallingBase // plain but for its own TLS dialer, which may hold a client certificate
	certifiedBase
)

// Transparent is met by our own layers, which add no credentials. A plain
// Unwrap would not do: transports that do add them may have one too.
type Transparent interface {
	Next() http.RoundTripper
	AddsNoCredentials() AddsNothing
}

// AddsNothing is embedded to be Transparent.
type AddsNothing struct{}

// AddsNoCredentials is a marker. Its result keeps other modules from claiming it by chance.
func (AddsNothing) AddsNoCredentials() AddsNothing { return AddsNothing{} }

func kindOf(next http.RoundTripper) baseKind {
	switch base := next.(type) {
	case Transparent:
		return kindOf(base.Next())
	case *http.Transport:
		// Clone, because a Transport's first request writes TLSClientConfig.
		if tls := base.Clone().TLSClientConfig; tls != nil && (len(tls.Certificates) > 0 || tls.GetClientCertificate != nil) {
			return certifiedBase
		}
		if base.DialTLSContext != nil || base.DialTLS != nil { //nolint:staticcheck // deprecated, but still obeyed
			return diallingBase
		}
		return plainBase
	case interface{ Next() http.RoundTripper }:
		if kindOf(base.Next()) == certifiedBase {
			return certifiedBase
		}
	}
	return opaqueBase
}

// TrustOf says what can be presumed of next before it has answered any request.
func TrustOf(next http.RoundTripper) Trust {
	return [...]Trust{opaqueBase: Unproven, plainBase: Trusted, diallingBase: Trusted, certifiedBase: Hidden}[kindOf(next)]
}
