//go:build !unix

package servertest

import "os"

// Freeze skips the test, as this system has no signal that suspends a process.
func (s *Server) Freeze() { s.t.Skip("this system cannot freeze a process") }

// Thaw does nothing.
func (s *Server) Thaw() {}

func terminate(p *os.Process) error { return p.Kill() }
