package conformance

import (
	"encoding/json"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/testkit"
)

func TestEveryStoreConforms(t *testing.T) {
	if _, err := os.Stat("node_modules/http-cache-tests"); err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal(err)
		}
		t.Skip("the suite needs Node.js 26 and npm install")
	}
	listed := testkit.Must(os.ReadFile("expected-failures.txt"))
	expected := strings.Fields(regexp.MustCompile("#.*").ReplaceAllString(string(listed), ""))

	for name, open := range stores {
		t.Run(name, func(t *testing.T) {
			for profile, leastOptimal := range map[string]int{"private": 62, "shared": 76} {
				t.Run(profile, func(t *testing.T) {
					t.Parallel()
					r := runSuite(t, open, profile)
					t.Log(r)
					_, failures := r.tally("required")
					for id, why := range failures {
						if !slices.Contains(expected, id) {
							t.Errorf("required test %s: %s", id, why)
						}
					}
					if total, failures := r.tally("optimal"); total-len(failures) < leastOptimal {
						t.Errorf("fewer than %d optimal tests pass; these fail: %q", leastOptimal, failures)
					}
				})
			}
		})
	}
}

// runSuite starts again if the machine stalled, since the suite runs on real
// clocks with about a second to spare.
func runSuite(t *testing.T, open func(*testing.T) cache.Store, profile string) (r run) {
	for range 3 {
		layer := testkit.Must(cache.New(cache.Config{Store: open(t), Shared: profile == "shared"}))
		listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
		origin := listener.Addr().String()
		server := httptest.NewServer(proxy(origin, layer))
		_ = listener.Close()

		var warnings strings.Builder
		node := exec.CommandContext(t.Context(), "node", "run.ts", strings.TrimPrefix(origin, "127.0.0.1:"), server.URL, profile)
		node.Stderr = &warnings
		out, err := node.Output()
		server.Close()
		_ = layer.Close()
		if err == nil {
			err = json.Unmarshal(out, &r)
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, &warnings)
		}
		if r.LongestStall < 500*time.Millisecond {
			break
		}
	}
	return r
}
