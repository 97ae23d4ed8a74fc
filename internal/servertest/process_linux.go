package servertest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// endWithParent leaves no server behind when a test binary panics or times out.
func endWithParent(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// awaitFrozen waits for every thread, since some can run on after the signal is sent.
func awaitFrozen(p *os.Process) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", p.Pid))
	deadline := time.Now().Add(time.Second)
	for _, thread := range threads {
		for time.Now().Before(deadline) {
			if status, err := os.ReadFile(thread); err != nil || bytes.Contains(status, []byte("State:\tT")) {
				break
			}
			time.Sleep(time.Millisecond)
		}
	}
}
