package diskstore

import (
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/internal/testkit"
)

func TestAListenerThatStallsStillDoubtsTheRestOfABeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root, opened := folder(t.TempDir()), time.Now()
		clock := func() instant { return time.Since(opened) }
		listener, ringer := newBell(root, clock), newBell(root, clock)
		ringer.ring(0)
		listener.news(0, 0)
		time.Sleep(time.Second)
		listener.clock = func() instant {
			listener.clock = clock
			before := clock()
			time.Sleep(trustFor)
			for range maxNamed + 1 {
				ringer.ring(0)
			}
			return before
		}
		listener.news(0, 0)
		listed := clock()
		ringer.ring(1) // which the last ring stands for
		time.Sleep(trustFor)
		_, complete, _ := listener.news(0, listed)
		testkit.Equal(t, "complete", complete, false)
	})
}
