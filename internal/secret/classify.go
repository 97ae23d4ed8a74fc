// Package secret decides which headers and query parameters are secret, and
// keeps them out of the URLs and errors that are shown or stored.
package secret

import "strings"

// A Class says what a header or query parameter tells about its sender.
// Higher classes win when a name has words of several.
type Class uint8

const (
	// Public says nothing about the sender.
	Public Class = iota
	// Scope picks an account, a tenant or a place in a listing. It keeps
	// identities apart, but may be shown.
	Scope
	// Credential is a secret that stays the same for one account.
	Credential
	// Session is a secret that changes while the account stays the same.
	Session
)

// Secret reports whether values of this class must never be shown or stored.
func (c Class) Secret() bool { return c >= Credential }

// Classify judges a header or query parameter by the words of its name, in any
// of the spellings X-Api-Key, api_key, apiKey and apikey.
func Classify(name string) Class {
	var buffers [2][32]byte
	var previous []byte
	class := Public
	for i := 0; name != ""; i ^= 1 {
		var word []byte
		word, name = nextWord(buffers[i][:0], name)
		switch string(word) {
		case "idempotency", "idempotent", "websocket":
			return Public // their keys are nonces
		case "agent":
			if string(previous) == "user" && class == Scope {
				class = Public
			}
		default:
			class = max(class, classifyWord(string(previous), string(word)))
		}
		previous = word
	}
	return class
}

// nextWord appends the first word of name to dst in lower case.
func nextWord(dst []byte, name string) (word []byte, rest string) {
	for i := range len(name) {
		switch c := name[i]; {
		case 'a' <= c && c <= 'z':
			dst = append(dst, c)
		case c < 'A' || c > 'Z':
			return dst, name[i+1:]
		case i > 0 && name[i-1] >= 'a':
			return dst, name[i:]
		default:
			dst = append(dst, c+'a'-'A')
		}
	}
	return dst, ""
}

func classifyWord(previous, word string) Class {
	switch word {
	case "cookie", "cookies", "sid", "sig", "hmac", "otp", "ticket", "assertion", "dpop":
		return Session
	case "auth", "oauth", "authorization", "authorisation", "authentication", "bearer", "jwt",
		"credential", "credentials", "pass", "passwd", "passphrase", "passcode", "pwd", "appid":
		return Credential
	case "account", "accountid", "tenant", "tenantid", "org", "orgid", "organization", "organisation",
		"workspace", "project", "customer", "company", "team", "realm", "subscription", "merchant",
		"userid", "username", "login", "email", "sudo", "impersonate", "behalf", "clientid":
		return Scope
	case "cert", "certificate", "clientcert", "mtls", "dn", "principal", "identity", "oidc", "uid", "role", "roles", "groups":
		return Scope // what a proxy has found out about the sender
	case "host":
		if previous == "forwarded" || previous == "original" { // picks the site, as Host does
			return Scope
		}
	case "user":
		if previous == "fetch" { // Sec-Fetch-User
			return Public
		}
		return Scope
	case "id":
		if previous == "client" || previous == "app" || previous == "application" {
			return Scope
		}
	case "token":
		switch previous {
		case "page", "next", "continuation", "pagination", "cursor":
			return Scope
		}
	case "pagetoken", "nexttoken":
		return Scope
	}
	return classifyCompound(word)
}

// classifyCompound finds the telling part of words such as jsessionid.
func classifyCompound(word string) Class {
	if len(word) < len("key") {
		return Public
	}
	for _, part := range [...]string{"session", "sessid", "csrf", "xsrf", "signature"} {
		if len(word) >= len(part) && strings.Contains(word, part) {
			return Session
		}
	}
	for _, ending := range [...]string{"key", "token", "secret", "password"} {
		if strings.HasSuffix(word, ending) {
			return Credential
		}
	}
	return Public
}
