//go:build unix

package servertest

import (
	"os"
	"syscall"
)

// Freeze suspends the server. Its connections stay open and new ones are
// accepted, but nothing is answered. On Windows it skips the test.
func (s *Server) Freeze() {
	s.t.Helper()
	s.must(s.process.Signal(syscall.SIGSTOP))
	awaitFrozen(s.process)
}

// Thaw lets a frozen server go on, beginning with what it was sent meanwhile.
func (s *Server) Thaw() {
	s.t.Helper()
	s.must(s.process.Signal(syscall.SIGCONT))
}

func terminate(p *os.Process) error {
	err := p.Signal(syscall.SIGTERM)
	_ = p.Signal(syscall.SIGCONT) // in case it is frozen; it may have ended already
	return err
}
