//go:build !linux

package servertest

import (
	"os"
	"os/exec"
	"time"
)

func endWithParent(*exec.Cmd) {}

// awaitFrozen gives the signal time to reach every thread.
func awaitFrozen(*os.Process) { time.Sleep(50 * time.Millisecond) }
