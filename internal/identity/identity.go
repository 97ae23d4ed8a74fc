// Package identity tells the users of one client apart, so that nothing is
// served or shared across them.
package identity

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"net/http"
	"slices"
	"strings"

	"tripkit.example/tripkit/internal/secret"
)

// An ID is a hash of credentials or of a name. The zero ID is anonymous.
// IDs are stored in caches and seen sets, so the hash must never change.
type ID [16]byte

type nameKey struct{}

// WithName names the identity of the requests made with the returned context.
func WithName(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, nameKey{}, name)
}

// Name returns the name given by WithName, or "".
func Name(ctx context.Context) string {
	name, _ := ctx.Value(nameKey{}).(string)
	return name
}

// Account identifies the account that req acts for. Unlike a full identity it
// leaves out cookies and other values that rotate within one account.
// configured is the layer's name for credentials that are added below it.
func Account(req *http.Request, configured string) ID {
	return hash(req, configured, Name(req.Context()), secret.Credential)
}

// hash covers the configured name, and either the given name or the headers of
// req up to the class most.
func hash(req *http.Request, configured, name string, most secret.Class) ID {
	var fieldSpace [8]string
	fields := fieldSpace[:0]
	var userinfo string
	if name == "" {
		for field, values := range req.Header {
			if class := secret.ClassifyField(field); class != secret.Public && class <= most && len(values) > 0 {
				fields = append(fields, field)
			}
		}
		if req.URL.User != nil {
			userinfo = req.URL.User.String()
		}
	}
	if len(fields) == 0 && configured == "" && name == "" && userinfo == "" {
		return ID{}
	}
	slices.Sort(fields)
	var textSpace [512]byte
	text := appendText(appendText(appendText(textSpace[:0], configured), name), userinfo)
	for _, field := range fields {
		for _, value := range req.Header[field] {
			text = appendText(appendText(text, http.CanonicalHeaderKey(field)), strings.TrimSpace(value))
		}
	}
	sum := sha256.Sum256(text)
	return ID(sum[:])
}

// appendText leads with the length, so that no two lists of texts run together.
func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}
