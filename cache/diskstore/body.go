package diskstore

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"tripkit.example/tripkit/cache"
)

// OpenBody implements [cache.Store].
func (s *Store) OpenBody(ctx context.Context, e *cache.Entry, offset int64) (io.ReadCloser, error) {
	file, h, err := s.folder.find(e, os.O_RDONLY)
	if err != nil {
		s.tier.expire(e.Key)
		return nil, err
	}
	r := &bodyReader{head: h, file: file, buffer: borrow(min(h.size, blockSize) + checksumSize)}
	r.drop = func() { _ = s.Delete(context.WithoutCancel(ctx), e) } // if it stays, it fails its check again
	if err := r.seek(offset); err != nil {
		return nil, r.fail(err)
	}
	if offset > 0 || !s.tier.wantsBody(e) {
		return r, nil
	}
	defer r.Close()
	body := make([]byte, h.size)
	if _, err := io.ReadFull(r, body); err != nil {
		return nil, err
	}
	s.tier.holdBody(e, body)
	return io.NopCloser(bytes.NewReader(body)), nil
}

// A bodyReader hands out no byte before its block has passed the checksum.
type bodyReader struct {
	head
	drop func()

	mu     sync.Mutex // Close may be called during a Read
	file   *os.File
	buffer *[]byte
	unread []byte // in buffer
	next   int64  // the block after it
	err    error
}

// seek checks all of a small body from offset on, and the first block of a large one.
func (r *bodyReader) seek(offset int64) error {
	if offset >= r.size {
		r.next = r.blocks()
		return nil
	}
	first := offset / blockSize
	last := first
	if r.size <= cache.VerifiedSize {
		last = r.blocks() - 1
	}
	for index := last; index >= first; index-- { // backwards, so that the first stays loaded
		if err := r.load(index); err != nil {
			return err
		}
	}
	r.unread = r.unread[offset%blockSize:]
	return nil
}

func (r *bodyReader) load(index int64) error {
	offset, length := r.blockSpan(index)
	block := (*r.buffer)[:length]
	err := readAt(r.file, block, offset)
	if err == nil {
		r.unread, err = r.checkBlock(index, block)
	}
	r.next = index + 1
	return err
}

func (r *bodyReader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		if r.next == r.blocks() {
			return 0, r.fail(io.EOF)
		}
		if err := r.load(r.next); err != nil {
			return 0, r.fail(err)
		}
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *bodyReader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = r.fail(fs.ErrClosed)
	return nil
}

// fail makes err the result of every further Read.
func (r *bodyReader) fail(err error) error {
	if r.err == nil {
		_ = r.file.Close() // it was only read
		giveBack(r.buffer)
		r.file, r.buffer, r.unread, r.err = nil, nil, nil, err
		if errors.Is(err, cache.ErrCorrupt) {
			r.drop()
		}
	}
	return err
}
