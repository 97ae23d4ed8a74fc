package fanout

import (
	"context"
	"errors"
	"io"
	"net/http"
)

// A Reader is one caller's view of a Stream. Close may interrupt a Read.
type Reader struct {
	stream  *Stream
	ctx     context.Context
	unwatch func() bool

	// The Stream's mutex guards the rest.
	offset int64
	left   error         // why it has left
	gone   chan struct{} // closed on leaving; made when it first has to wait
}

func (r *Reader) Read(p []byte) (int, error) {
	n, err := r.read(p)
	if err == nil {
		return n, nil
	}
	if err != io.EOF && r.ctx.Err() != nil {
		err = context.Cause(r.ctx) // the source knows only that it was cancelled
	}
	_ = r.leave(err)
	return n, err
}

func (r *Reader) read(p []byte) (int, error) {
	s := r.stream
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		switch {
		case r.left != nil || len(p) == 0:
			return 0, r.left
		case r.ctx.Err() != nil:
			return 0, r.ctx.Err()
		case r.offset < s.window.end:
			return r.readKept(p)
		case s.end != nil:
			return 0, s.end
		case s.busy:
			r.awaitFill()
		case s.sealed && len(s.readers) == 1:
			return r.readDirectly(p)
		default:
			s.startFill()
		}
	}
}

func (r *Reader) readKept(p []byte) (int, error) {
	s := r.stream
	n, err := s.window.readAt(p, r.offset)
	if r.offset += int64(n); r.offset == s.window.end {
		err = s.end
	}
	return n, err
}

func (r *Reader) awaitFill() {
	if r.gone == nil {
		r.gone = make(chan struct{})
	}
	gone, filled := r.gone, r.stream.filled
	r.stream.mu.Unlock()
	defer r.stream.mu.Lock()
	select {
	case <-filled:
	case <-gone:
	}
}

// readDirectly needs no goroutine, since this reader's leaving ends the source.
func (r *Reader) readDirectly(p []byte) (n int, err error) {
	s := r.stream
	s.window.free()
	s.busy = true
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		if s.busy = false; r.left != nil {
			err = r.left
		}
	}()
	return s.source.Read(p)
}

// Close leaves the Stream. The last to leave closes the source.
func (r *Reader) Close() error { return r.leave(http.ErrBodyReadAfterClose) }

func (r *Reader) leave(why error) (err error) {
	s := r.stream
	s.mu.Lock()
	if r.left != nil {
		s.mu.Unlock()
		return nil
	}
	if r.left = why; r.gone != nil {
		close(r.gone)
	}
	r.unwatch()
	// The source may have stalled, and new readers would keep it alive for ever.
	s.sealed = s.sealed || r.ctx.Err() != nil
	last, source, busy := s.remove(r), s.source, s.busy
	s.mu.Unlock()
	if errors.Is(why, ErrLeftBehind) && r.ctx.Err() == nil { // else it is only the cause of a cancellation
		s.owner.LeftBehind()
	}
	if !last {
		return nil
	}
	// An idle source is closed first, because a cache may then read on to its end.
	if source == nil || busy || r.ctx.Err() != nil {
		s.owner.Interrupt(context.Cause(r.ctx))
	}
	if source != nil {
		err = source.Close()
	}
	s.owner.Deserted()
	return err
}
