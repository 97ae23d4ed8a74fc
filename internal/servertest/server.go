// Package servertest runs real database servers for tests and benchmarks, each
// on a free loopback port with a temporary folder.
//
// The programs come from PATH. A test that lacks one is skipped, or fails if the
// environment has CI set.
package servertest

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

const patience = time.Minute

// A Server is a process that ends with its test. Its methods are for the
// goroutine of that test.
type Server struct {
	t       testing.TB
	kind    kind
	program string
	dir     string
	port    int

	process *os.Process // nil while stopped
	exited  chan struct{}
}

// A kind is what differs between servers.
type kind struct {
	program string
	scheme  string
	args    func(dir, port string) []string
	ready   string // in the log, once it accepts connections
}

func start(t testing.TB, kind kind) *Server {
	t.Helper()
	program, err := exec.LookPath(kind.program)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatalf("%s is not on PATH, and CI may not skip its tests", kind.program)
	} else if err != nil {
		t.Skipf("%s is not on PATH", kind.program)
	}
	s := &Server{t: t, kind: kind, program: program, dir: t.TempDir()}
	t.Cleanup(s.Kill)
	for range 3 { // another process may take the port first
		s.port = freePort(t)
		if err = s.launch(); err == nil {
			return s
		}
	}
	t.Fatal(err)
	return nil
}

func freePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().(*net.TCPAddr).Port
}

// Addr returns the host and port, which a restart keeps.
func (s *Server) Addr() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.port)) }

// URL returns Addr with the scheme redis or mongodb.
func (s *Server) URL() string { return s.kind.scheme + "://" + s.Addr() }

func (s *Server) launch() error {
	log, err := os.Create(filepath.Join(s.dir, "server.log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(s.program, s.kind.args(s.dir, strconv.Itoa(s.port))...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, log, log
	endWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the log says more than the status
		close(exited)
	}()
	s.process, s.exited = cmd.Process, exited

	var logged []byte
	for deadline, running := time.Now().Add(patience), true; running && time.Now().Before(deadline); {
		select {
		case <-exited:
			running = false
		case <-time.After(5 * time.Millisecond):
		}
		// Unlike a connection, the log cannot be that of a stranger on the same port.
		if logged, _ = os.ReadFile(log.Name()); running && bytes.Contains(logged, []byte(s.kind.ready)) {
			return nil
		}
	}
	s.Kill()
	return fmt.Errorf("%s did not start:\n%s", s.kind.program, logged[max(len(logged)-4000, 0):])
}

// Start starts a stopped server again, with its data, and waits until it is ready.
func (s *Server) Start() {
	s.t.Helper()
	if s.process == nil {
		s.must(s.launch())
	}
}

// Stop shuts the server down in good order. On Windows it is Kill.
func (s *Server) Stop() {
	s.t.Helper()
	if s.process == nil {
		return
	}
	s.must(terminate(s.process))
	select {
	case <-s.exited:
		s.process = nil
	case <-time.After(patience):
		s.t.Fatalf("%s did not stop", s.kind.program)
	}
}

// Kill ends the server as a crash would.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Kill() // it may have ended by itself
		<-s.exited
		s.process = nil
	}
}

// Restart is Stop and then Start.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	s.Start()
}

func (s *Server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
