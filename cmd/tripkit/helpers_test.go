package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/testkit"
)

// TestMain lets the test binary stand in for the command, so that tests run real processes.
func TestMain(m *testing.M) {
	if os.Getenv("TRIPKIT_TEST_MAIN") != "" {
		main()
	}
	os.Exit(m.Run())
}

// A shell runs the command in a folder of its own.
type shell struct {
	*testing.T
	dir string
}

func newShell(t *testing.T) shell { return shell{t, t.TempDir()} }

type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

func (s shell) command(args ...string) *process {
	ctx, cancel := context.WithTimeout(s.Context(), 2*time.Minute)
	s.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, testkit.Must(os.Executable()), args...), t: s.T}
	p.Dir, p.Stdout, p.Stderr = s.dir, &p.stdout, &p.stderr
	p.Env = append(os.Environ(), "TRIPKIT_TEST_MAIN=1", "GORACE=atexit_sleep_ms=0")
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	if err := p.Start(); err != nil {
		p.t.Fatal(err)
	}
	return p
}

func (p *process) exits(code int) *process {
	p.t.Helper()
	if _ = p.Wait(); p.ProcessState.ExitCode() != code {
		p.t.Fatalf("%q: exit code %d, want %d\n%s", p.Args[1:], p.ProcessState.ExitCode(), code, &p.stderr)
	}
	return p
}

func (p *process) kill() {
	_ = p.Process.Kill()
	_ = p.Wait()
}

func (s shell) run(code int, args ...string) *process {
	s.Helper()
	return s.command(args...).start().exits(code)
}

// prints runs a command that has to succeed.
func (s shell) prints(want string, args ...string) {
	s.Helper()
	testkit.Equal(s, fmt.Sprint(args), strings.TrimSpace(s.run(0, args...).stdout.String()), want)
}

func (p *process) said(text string) *process {
	p.t.Helper()
	if !strings.Contains(p.stderr.String(), text) {
		p.t.Errorf("%q did not say %q:\n%s", p.Args[1:], text, &p.stderr)
	}
	return p
}

func (p *process) hid(text string) *process {
	p.t.Helper()
	if all := p.stdout.String() + p.stderr.String(); strings.Contains(all, text) {
		p.t.Errorf("%q showed %q:\n%s", p.Args[1:], text, all)
	}
	return p
}

func (p *process) results() []result { return parseResults(p.t, p.stdout.String()) }

func (p *process) only() result {
	p.t.Helper()
	all := p.results()
	if len(all) != 1 {
		p.t.Fatalf("got %d results, want one:\n%s", len(all), &p.stdout)
	}
	return all[0]
}

func parseResults(t *testing.T, lines string) (all []result) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var r result
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		all = append(all, r)
	}
	return all
}

func (s shell) write(name, text string) string {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
	return name
}

func (s shell) read(name string) string {
	return string(testkit.Must(os.ReadFile(filepath.Join(s.dir, name))))
}

// files lists everything in the folder that is not a folder.
func (s shell) files() (names []string) {
	_ = filepath.WalkDir(s.dir, func(path string, entry os.DirEntry, _ error) error {
		if !entry.IsDir() {
			names = append(names, testkit.Must(filepath.Rel(s.dir, path)))
		}
		return nil
	})
	return names
}

// A site counts its requests by path.
type site struct {
	*httptest.Server
	mu     sync.Mutex
	counts map[string]int
	total  int
}

func serve(t *testing.T, handler http.HandlerFunc) *site {
	s := &site{counts: map[string]int{}}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.counts[r.URL.Path]++
		s.total++
		s.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func echo(w http.ResponseWriter, r *http.Request) { io.WriteString(w, r.RequestURI) }

func slowly(w http.ResponseWriter, r *http.Request) {
	time.Sleep(10 * time.Millisecond)
	echo(w, r)
}

func (s *site) requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total
}

func (s *site) count(path string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts[path]
}

func (s *site) await(t *testing.T, requests int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); s.requests() < requests; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the site got %d requests, and not %d", s.requests(), requests)
		}
	}
}

func (s *site) list(pages int) string {
	var list strings.Builder
	for i := range pages {
		fmt.Fprintf(&list, "%s/%d\n", s.URL, i)
	}
	return list.String()
}

func distinctURLs(all []result) int {
	urls := map[string]bool{}
	for _, r := range all {
		if r.Status == http.StatusOK && r.Error == "" {
			urls[r.URL] = true
		}
	}
	return len(urls)
}
