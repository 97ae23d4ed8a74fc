// Package identity tells the users of one client apart, so that nothing is
// served or shared across them.
package identity

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"net/http"
	"net/url"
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
	return hash(req.Header, req.URL.User, configured, Name(req.Context()), secret.Credential)
}

// Accounts is [Account] for a layer that asks about each request.
type Accounts struct{ memo memo }

// Of returns what Account does.
func (a *Accounts) Of(req *http.Request, configured string) ID {
	return a.memo.hash(req.Header, req.URL.User, configured, Name(req.Context()), secret.Credential)
}

// hash covers the configured name, and either the given name or user and the fields
// up to the class most.
func hash(header http.Header, user *url.Userinfo, configured, name string, most secret.Class) ID {
	var space [8]string
	fields := space[:0]
	if name != "" {
		header, user = nil, nil
	}
	for field, values := range header {
		if counts(field, most) && len(values) > 0 {
			fields = append(fields, field)
		}
	}
	var userinfo string
	if user != nil {
		userinfo = user.String()
	}
	if len(fields) == 0 && configured == "" && name == "" && userinfo == "" {
		return ID{}
	}
	return digest(header, fields, userinfo, configured, name)
}

func counts(field string, most secret.Class) bool {
	class := secret.ClassifyField(field)
	return class != secret.Public && class <= most
}

func digest(header http.Header, fields []string, userinfo, configured, name string) ID {
	slices.Sort(fields)
	var space [512]byte
	text := appendText(appendText(appendText(space[:0], configured), name), userinfo)
	for _, field := range fields {
		for _, value := range header[field] {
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
