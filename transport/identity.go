package transport

import (
	"context"
	"net/http"

	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/link"
)

// WithIdentity names the user that requests made with the context act for.
//
// Nothing is served from a cache or shared in flight across identities. By
// default an identity is a hash of the request's credentials. A name replaces
// that hash, so a cache survives rotating tokens and cookies; it also vouches
// for credentials that are added further down. An empty name restores the default.
func WithIdentity(ctx context.Context, name string) context.Context {
	return identity.WithName(ctx, name)
}

// Identity returns a Layer that applies [WithIdentity] to every request that
// has no name yet. Put it outermost.
func Identity(name string) Layer {
	return LayerFunc(func(next http.RoundTripper) http.RoundTripper { return &namer{link.To(next), name} })
}

type namer struct {
	link.Link
	name string
}

func (n *namer) RoundTrip(req *http.Request) (*http.Response, error) {
	if identity.Name(req.Context()) == "" {
		req = req.WithContext(WithIdentity(req.Context(), n.name))
	}
	return n.Send(req)
}
