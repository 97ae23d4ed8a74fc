// Package respbody looks into response bodies and watches for their end.
package respbody

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

// patience bounds the wait for a body that the caller has not asked for yet.
const patience = 500 * time.Millisecond

// ErrNotKept ends a detached body that was too long or too slow to keep whole.
var ErrNotKept = errors.New("the rest of this response was dropped to make way for a retry")

// Peek returns up to limit bytes from the start of the body, fewer if they are
// slow to come. resp.Body still yields them all.
func Peek(ctx context.Context, resp *http.Response, limit int) []byte {
	head := readAhead(ctx, resp, limit, patience).head
	return head[:min(len(head), limit)]
}

// Detach moves the body into memory and closes it, which frees its connection and
// whatever else is held for it. It takes up to the time that the caller has to
// spare. A body above limit bytes, or slower than that, ends in [ErrNotKept].
func Detach(ctx context.Context, resp *http.Response, limit int, spare time.Duration) {
	body := readAhead(ctx, resp, limit+1, max(spare, patience))
	_ = body.rest.Close() // what was read stays good
	if body.err == nil {
		body.err = ErrNotKept
	}
	body.rest, body.pending = http.NoBody, nil
}

// An aheadBody yields what was read ahead, and then the rest.
type aheadBody struct {
	head    []byte
	err     error      // follows head
	pending chan chunk // a read that was still under way when patience ran out
	rest    io.ReadCloser
}

type chunk struct {
	data []byte
	err  error
}

func readAhead(ctx context.Context, resp *http.Response, limit int, within time.Duration) *aheadBody {
	if resp.Body == http.NoBody {
		return &aheadBody{err: io.EOF, rest: http.NoBody}
	}
	body, ok := resp.Body.(*aheadBody)
	if !ok {
		body = &aheadBody{rest: resp.Body}
		resp.Body = body
	}
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	for len(body.head) < limit && body.err == nil {
		if body.pending == nil {
			body.pending = startRead(body.rest, max(len(body.head), 4<<10))
		}
		select {
		case read := <-body.pending:
			body.add(read)
		case <-ctx.Done():
			return body
		}
	}
	return body
}

// startRead uses a goroutine, since a Read cannot be given up without losing the body.
func startRead(from io.Reader, size int) chan chunk {
	done := make(chan chunk, 1)
	go func() {
		data := make([]byte, size)
		n, err := from.Read(data)
		done <- chunk{data[:n], err}
	}()
	return done
}

func (b *aheadBody) add(read chunk) {
	b.head, b.err, b.pending = append(b.head, read.data...), read.err, nil
}

func (b *aheadBody) Read(p []byte) (int, error) {
	if len(b.head) == 0 && b.pending != nil {
		b.add(<-b.pending)
	}
	switch {
	case len(b.head) > 0:
		n := copy(p, b.head)
		b.head = b.head[n:]
		return n, nil
	case b.err != nil:
		return 0, b.err
	}
	return b.rest.Read(p)
}

func (b *aheadBody) Close() error { return b.rest.Close() }
