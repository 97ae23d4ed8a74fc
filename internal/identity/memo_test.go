package identity

import (
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unsafe"

	"tripkit.example/tripkit/internal/secret"
)

// One header is changed in place, a step at a time, so each call is a near miss of the last.
func TestAMemoNeverChangesAnIdentity(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for _, most := range []secret.Class{secret.Credential, secret.Session} {
		var m memo
		header := http.Header{}
		for range 20_000 {
			switch name := pick("Accept", "X-Trace", "Authorization", "authorization", "Cookie", "X-Api-Key"); pick("add", "change", "empty", "rename", "delete") {
			case "add":
				header[name] = append(header[name], pick("a", "b"))
			case "change":
				if values := header[name]; len(values) > 0 {
					values[len(values)-1] = pick("a", "b")
				}
			case "empty":
				header[name] = nil
			case "rename":
				header[pick("Accept", "Authorization", "Cookie")] = header[name]
				fallthrough
			case "delete":
				delete(header, name)
			}
			var user *url.Userinfo
			if random.IntN(8) == 0 {
				user = url.User("ann")
			}
			configured, name := pick("", "", "", "below"), pick("", "", "", "bob")
			m.misses.Store(0) // so that the next miss renews it
			if m.hash(header, user, configured, name, most) != hash(header, user, configured, name, most) {
				t.Fatalf("another identity for %v, %v, %q and %q", header, user, configured, name)
			}
		}
	}
}

func TestAMemoOutlivesTheBufferOfItsRequest(t *testing.T) {
	var m memo
	for _, lines := range [][]string{{"X-Api-Key=ann", "X-Api-Key=bob"}, {"X-Any-Tag=ann", "X-Api-Key=ann"}} {
		buffer := make([]byte, len(lines[0]))
		for _, line := range lines {
			copy(buffer, line)
			name, value, _ := strings.Cut(unsafe.String(&buffer[0], len(buffer)), "=")
			header := http.Header{name: {value}}
			if m.misses.Store(0); m.hash(header, nil, "", "", secret.Session) != hash(header, nil, "", "", secret.Session) {
				t.Errorf("%s has the identity of the request before", line)
			}
		}
	}
}

func TestAMemoFollowsANewToken(t *testing.T) {
	var m memo
	for _, token := range []string{"old", "new"} {
		header := http.Header{"Authorization": {token}}
		for range renewEvery {
			m.hash(header, nil, "", "", secret.Session)
		}
		before := m.misses.Load()
		if m.hash(header, nil, "", "", secret.Session); m.misses.Load() != before {
			t.Errorf("the %s token is not remembered", token)
		}
	}
}
