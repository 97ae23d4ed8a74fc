// Package dbtest holds the tests and benchmarks that every store and set on a
// database runs, beyond the contracts of storetest and settest.
package dbtest

import (
	"strings"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/servertest"
)

// Password is the one that test servers ask for, and that no error may show.
const Password = "hunter2-secret"

// Timeout is short enough to wait out, and long enough for a busy machine.
const Timeout = 500 * time.Millisecond

// An Outage is one way in which a database fails for a while.
type Outage struct {
	Name       string
	Begin, End func()
}

// Outages returns those of a server.
func Outages(server *servertest.Server) []Outage {
	return []Outage{{"frozen", server.Freeze, server.Thaw}, {"killed", server.Kill, server.Start}}
}

// Check ends the test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually repeats attempt until it succeeds.
func Eventually(t testing.TB, attempt func() error) {
	t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for err := attempt(); err != nil; err = attempt() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Names checks that err is an error that has name and no password.
func Names(t testing.TB, err error, name string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), Password) {
		t.Errorf("got the error %v, want one that names %s, without the password", err, name)
	}
}
