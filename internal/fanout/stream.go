// Package fanout lets many readers read one body, each at its own pace. The fastest
// sets the pace of the source, and what the others still need is kept for them,
// within limits. A reader that is alone reads the source directly.
package fanout

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"tripkit.example/tripkit/internal/stack"
)

// Limits bound what one Stream keeps.
type Limits struct {
	Memory  int64 // bytes, rounded up to 32 KiB
	Spill   int64 // bytes in a temporary file, rounded down to 32 KiB
	TempDir string
}

// joinableBytes is how far a Stream can be read and still take new readers. Up to
// there even a lone reader pays for a copy.
const joinableBytes = 256 << 10

// An Owner is what a Stream calls back, with no lock held: LeftBehind at most once for each
// reader, and the others at most once.
type Owner interface {
	// LeftBehind says that a reader is about to return ErrLeftBehind.
	LeftBehind()
	// Interrupt ends whatever is producing the source, as the last reader has left early.
	Interrupt(cause error)
	// Deserted says that the last reader has left and the source, if any, is closed.
	Deserted()
}

// A Stream is one body and its readers. Readers may join before it has a source.
type Stream struct {
	owner Owner

	mu      sync.Mutex
	source  io.ReadCloser
	length  int64
	readers []*Reader
	sealed  bool // it takes no new readers
	window  window
	end     error         // of the source
	busy    bool          // the source is being read
	filled  chan struct{} // closed when that read is over, unless it is a direct one
}

// Init prepares a Stream, which can so be part of its owner.
func (s *Stream) Init(owner Owner, limits *Limits) { s.owner, s.window.limits = owner, limits }

// Join returns a Reader of the whole body, or nil if it is too late for that. The
// Reader leaves when ctx ends.
func (s *Stream) Join(ctx context.Context) *Reader {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sealed {
		return nil
	}
	r := &Reader{stream: s, ctx: ctx}
	r.unwatch = context.AfterFunc(ctx, func() { _ = r.leave(context.Cause(ctx)) })
	s.readers = append(s.readers, r)
	return r
}

// Start gives the Stream its source, to close when the last reader has left. No Reader
// may be read before. length is the declared one, or -1. Unless joinable is set, it
// takes no more readers.
func (s *Stream) Start(source io.ReadCloser, length int64, joinable bool) {
	s.mu.Lock()
	s.source, s.length, s.sealed = source, length, s.sealed || !joinable
	deserted := len(s.readers) == 0
	s.mu.Unlock()
	if deserted {
		source.Close()
	}
}

// startFill reads the source in a goroutine, so that the reader who needs the bytes can
// leave meanwhile without harm to the others.
func (s *Stream) startFill() {
	s.sealed = s.sealed || s.window.end >= min(joinableBytes, s.window.limits.Memory)
	s.busy, s.filled = true, make(chan struct{})
	go s.fill(s.window.room(s.oldestNeeded()))
}

func (s *Stream) oldestNeeded() int64 {
	if !s.sealed {
		return 0
	}
	oldest := s.window.end
	for _, r := range s.readers {
		if r.offset >= s.window.floor { // else it is lost already
			oldest = min(oldest, r.offset)
		}
	}
	return oldest
}

func (s *Stream) fill(room []byte) {
	n, err := 0, io.ErrUnexpectedEOF
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("dedupe: the body of a shared response panicked: %v", value)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.window.end += int64(n)
		// With the last byte in, a lone reader needs no goroutine to find the end.
		s.end, s.busy, s.sealed = err, false, s.sealed || err != nil || s.window.end == s.length
		close(s.filled)
		if len(s.readers) == 0 {
			s.window.free()
		}
	}()
	stack.Grow()
	n, err = s.source.Read(room)
}

// remove takes r out, and reports whether it was the last.
func (s *Stream) remove(r *Reader) (last bool) {
	i := slices.Index(s.readers, r)
	if s.readers = slices.Delete(s.readers, i, i+1); len(s.readers) > 0 {
		return false
	}
	s.sealed = true
	if !s.busy {
		s.window.free()
	}
	return true
}
