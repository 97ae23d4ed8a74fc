package dedupe_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(data)
	return data
}

// sharers returns the unread bodies of callers who share one fetch.
func sharers(t *testing.T, config dedupe.CoalescerConfig, callers int, write func(http.ResponseWriter)) []io.ReadCloser {
	site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(time.Second)
		w.Header().Set("ETag", `"1"`)
		write(w)
	})
	defer site.got(t, 1)
	return openTogether(t, site.under(coalescerOf(config)), callers)
}

func openTogether(t *testing.T, stack http.RoundTripper, callers int) []io.ReadCloser {
	bodies := make([]io.ReadCloser, callers)
	var group sync.WaitGroup
	for i := range bodies {
		group.Go(func() { bodies[i] = open(t, stack).Body })
	}
	group.Wait()
	return bodies
}

func TestAnAbsentReaderStallsNobodyAndNeverGetsAShortBody(t *testing.T) {
	content := noise(1 << 20)
	for name, c := range map[string]struct {
		config dedupe.CoalescerConfig
		want   error
	}{
		"in memory":           {dedupe.CoalescerConfig{MaxBuffer: 2 << 20, MaxSpill: -1}, nil},
		"in the file":         {dedupe.CoalescerConfig{MaxBuffer: 64 << 10}, nil},
		"behind the cap":      {dedupe.CoalescerConfig{MaxBuffer: 64 << 10, MaxSpill: 256 << 10}, dedupe.ErrLeftBehind},
		"with no file":        {dedupe.CoalescerConfig{MaxBuffer: 64 << 10, MaxSpill: -1}, dedupe.ErrLeftBehind},
		"with a missing disk": {dedupe.CoalescerConfig{MaxBuffer: 64 << 10, TempDir: "absent"}, dedupe.ErrLeftBehind},
	} {
		inBubble(t, name, func(t *testing.T) {
			temp := t.TempDir()
			c.config.TempDir = temp + "/" + c.config.TempDir
			bodies := sharers(t, c.config, 2, func(w http.ResponseWriter) { w.Write(content) })
			testkit.Equal(t, "the eager reader got it all", bytes.Equal(testkit.Must(io.ReadAll(bodies[0])), content), true)
			testkit.Equal(t, "files that others could open", len(testkit.Must(os.ReadDir(temp))), 0)
			late, err := io.ReadAll(bodies[1])
			wantError(t, err, c.want)
			testkit.Equal(t, "the late reader got it all", bytes.Equal(late, content), c.want == nil)
		})
	}
}

func TestReadersThatWereLeftBehindDoNotJoinOneAnotherAgain(t *testing.T) {
	content := noise(1 << 20)
	synctest.Test(t, func(t *testing.T) {
		site := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(time.Second)
			w.Header().Set("ETag", `"1"`)
			w.Write(content)
		})
		stack := site.under(coalescerOf(dedupe.CoalescerConfig{MaxBuffer: 64 << 10, MaxSpill: -1}))
		readInTurn := func(callers int) (whole int) {
			for _, body := range openTogether(t, stack, callers) {
				if got, _ := io.ReadAll(body); bytes.Equal(got, content) {
					whole++
				}
				_, _ = io.Copy(io.Discard, body) // as those do who drain a body before closing it
			}
			return whole
		}
		testkit.Equal(t, "whole bodies of the first try", readInTurn(4), 1)
		testkit.Equal(t, "whole bodies of the second", readInTurn(3), 3)
		site.got(t, 4)

		testkit.Equal(t, "whole bodies of a new crowd", readInTurn(4), 1)
		site.got(t, 5)

		time.Sleep(time.Minute) // and those who were left behind never come back
		openTogether(t, stack, 4)
		site.got(t, 6)
	})
}

func TestReadersAtAnyPaceGetTheSameBytes(t *testing.T) {
	content := noise(3 << 19)
	synctest.Test(t, func(t *testing.T) {
		bodies := sharers(t, dedupe.CoalescerConfig{MaxBuffer: 64 << 10}, 8, func(w http.ResponseWriter) { w.Write(content) })
		var group sync.WaitGroup
		for i, body := range bodies {
			group.Go(func() {
				defer body.Close()
				random, wanted := rand.New(rand.NewPCG(uint64(i), 0)), content
				if i%4 == 0 {
					wanted = content[:random.IntN(len(content))] // and then it leaves
				}
				for len(wanted) > 0 {
					time.Sleep(time.Duration(random.IntN(1 + i)))
					piece := make([]byte, min(1+random.IntN(50_000), len(wanted)))
					if _, err := io.ReadFull(body, piece); err != nil || !bytes.HasPrefix(wanted, piece) {
						t.Errorf("reader %d went wrong %d bytes before its end: %v", i, len(wanted), err)
						return
					}
					wanted = wanted[len(piece):]
				}
			})
		}
		group.Wait()
	})
}

func TestACutReachesEveryReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, body := range sharers(t, dedupe.CoalescerConfig{}, 3, func(w http.ResponseWriter) {
			io.WriteString(w, "half")
			testkit.Cut(w)
		}) {
			text, err := io.ReadAll(iotest.OneByteReader(body))
			testkit.Equal(t, "the bytes, and then an error", string(text) == "half" && errors.Is(err, io.ErrUnexpectedEOF), true)
		}
	})
}
