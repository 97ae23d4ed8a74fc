// Package reqbody handles request bodies without using them up.
package reqbody

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"

	"tripkit.example/tripkit/internal/link"
)

// MaxBuffered is the largest body without GetBody that Hash reads into memory.
const MaxBuffered = 1 << 20

// ErrTooLarge means that a body could only be hashed by using it up.
var ErrTooLarge = errors.New("a request body above 1 MiB needs GetBody to be hashed")

// Present reports whether req has a body.
func Present(req *http.Request) bool { return req.Body != nil && req.Body != http.NoBody }

// Close closes the body of a request that will not be sent.
func Close(req *http.Request) {
	if req.Body != nil {
		_ = req.Body.Close() // nothing depends on it any more
	}
}

// Hash returns the SHA-256 of the body of req, with any field that names what to do with
// it. It also returns the request to use in place of req from then on, even after an
// error: its body is whole and still open.
func Hash(req *http.Request) ([sha256.Size]byte, *http.Request, error) {
	sum, req, err := hashBody(req)
	header := link.CanonicalHeader(req.Header)
	for _, name := range [...]string{"Soapaction", "X-Amz-Target", "X-Http-Method-Override"} {
		if operation := header[name]; len(operation) > 0 {
			sum = sha256.Sum256(fmt.Appendf(sum[:], "%s%q", name, operation))
		}
	}
	return sum, req, err
}

func hashBody(req *http.Request) ([sha256.Size]byte, *http.Request, error) {
	switch {
	case !Present(req):
		return sha256.Sum256(nil), req, nil
	case req.GetBody != nil:
		sum, err := hashCopy(req)
		return sum, req, err
	}
	head, err := io.ReadAll(io.LimitReader(req.Body, MaxBuffered+1))
	out := req.WithContext(req.Context())
	out.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(head), req.Body), req.Body}
	switch {
	case err != nil:
		err = fmt.Errorf("reading the request body: %w", err)
	case len(head) > MaxBuffered:
		err = ErrTooLarge
	}
	return sha256.Sum256(head), out, err
}

func hashCopy(req *http.Request) (sum [sha256.Size]byte, err error) {
	body, err := req.GetBody()
	if err != nil {
		return sum, fmt.Errorf("copying the request body: %w", err)
	}
	defer body.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, body); err != nil {
		return sum, fmt.Errorf("reading the request body: %w", err)
	}
	return [sha256.Size]byte(digest.Sum(nil)), nil
}
