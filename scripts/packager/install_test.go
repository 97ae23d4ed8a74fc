package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const stackProgram = `package main

import (
	"fmt"
	"os"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/contrib/sqlitestore"
	"tripkit.example/tripkit/transport"
)

func main() {
	db, _ := sqlitestore.Open("cache.db", sqlitestore.Config{})
	defer db.Close()
	kit, _ := tripkit.New(tripkit.Config{Cache: cache.Config{Store: db.Cache()}})
	defer kit.Close()
	resp, _ := kit.Client(nil).Get(os.Getenv("SITE"))
	resp.Body.Close()
	fmt.Println(transport.ReportOf(resp).Cache)
}
`

const retryProgram = `package main

import _ "tripkit.example/tripkit/retry"

func main() {}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// readmeSteps returns the README's shell block that uses a variable.
func readmeSteps(t *testing.T, variable string) string {
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile("../../README.md"))), -1) {
		if strings.Contains(block[1], "$"+variable) {
			return block[1]
		}
	}
	t.Fatalf("no steps in the README use $%s", variable)
	return ""
}

func TestInstallingByTheReadme(t *testing.T) {
	checkout, dist := must(filepath.Abs("../..")), t.TempDir()
	if err := release(checkout, dist, "v0.1.0"); err != nil {
		t.Fatal(err)
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
	}))
	defer site.Close()

	// A module cache of its own, since this v0.1.0 is not the released one. It is filled from the usual one.
	usual := strings.Fields(must(output(".", "go", "env", "GOMODCACHE", "GOPROXY")))
	env := append(os.Environ(), "GOWORK=off", "CGO_ENABLED=0", "GOFLAGS=-modcacherw -trimpath -buildvcs=false",
		"GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+usual[0]+"/cache/download,"+usual[1], "GOBIN="+t.TempDir(),
		"TRIPKIT_URL=file://"+checkout, "TRIPKIT_DIST="+dist, "SITE="+site.URL)

	for name, c := range map[string]struct{ program, variable, then, want string }{
		"from git":   {stackProgram, "TRIPKIT_URL", `go run . && go run . && "$GOBIN/tripkit" fetch "$SITE"`, `(?s)miss\nhit\n.*"status":200`},
		"from zips":  {stackProgram, "TRIPKIT_DIST", `go run . && go run . && "$GOBIN/tripkit" --version`, `(?s)miss\nhit\n.*v0\.1\.0`},
		"the binary": {retryProgram, "", `"$TRIPKIT_DIST/bin/tripkit" --version`, `v0\.1\.0`},
		"retry alone": {retryProgram, "TRIPKIT_DIST",
			`go list -m all >modules; grep tripkit modules; grep -ciE 'redis|mongo|sqlite|opentelemetry' modules || true`, `tripkit v0\.1\.0\n0\n$`},
	} {
		t.Run(name, func(t *testing.T) {
			script := "go mod init app\n"
			if c.variable != "" {
				script += readmeSteps(t, c.variable)
			}
			shell := exec.CommandContext(t.Context(), "sh", "-ec", script+c.then)
			shell.Dir, shell.Env = t.TempDir(), env
			if err := os.WriteFile(filepath.Join(shell.Dir, "main.go"), []byte(c.program), 0o600); err != nil {
				t.Fatal(err)
			}
			if out, err := shell.CombinedOutput(); err != nil || !regexp.MustCompile(c.want).Match(out) {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
