package testkit

import (
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// NoLeaks fails the test if, after its other clean-ups, it has left a goroutine,
// an open descriptor or a temporary file. Call it first, in a test that is not parallel.
func NoLeaks(t *testing.T) {
	temp := t.TempDir() // later calls of TempDir get siblings of this folder
	t.Setenv("TMPDIR", temp)
	goroutines, descriptors := goleak.IgnoreCurrent(), openDescriptors()
	t.Cleanup(func() {
		goleak.VerifyNone(t, goroutines)
		for deadline := time.Now().Add(time.Second); openDescriptors() > descriptors; time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Errorf("%d descriptors were left open", openDescriptors()-descriptors)
				break
			}
		}
		if left := Must(os.ReadDir(temp)); len(left) > 0 {
			t.Errorf("temporary files were left: %v", left)
		}
	})
}

// openDescriptors is 0 on systems that do not list them.
func openDescriptors() int {
	open, _ := os.ReadDir("/dev/fd")
	return len(open)
}
