package tripkit_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"tripkit.example/tripkit/internal/testkit"
)

// readmeProgram gives a block of the README the imports and variables that it takes for granted.
const readmeProgram = `package main

import (
	"net/http"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

var existing *http.Client

var _ = []any{time.Second, tripkit.New, ratelimit.New, retry.New, transport.Chain}

func main() {
%s
	_, _ = client.Get, err
}
`

func TestTheReadmesCodeCompiles(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(testkit.Must(os.ReadFile("README.md")), -1)
	if len(blocks) == 0 {
		t.Fatal("the README has no Go")
	}
	for _, block := range blocks {
		source := filepath.Join(t.TempDir(), "main.go")
		if err := os.WriteFile(source, fmt.Appendf(nil, readmeProgram, block[1]), 0o600); err != nil {
			t.Fatal(err)
		}
		if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", os.DevNull, source).CombinedOutput(); err != nil {
			t.Errorf("%s\n%s", block[1], out)
		}
	}
}
