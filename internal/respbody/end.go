package respbody

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
)

// AtEnd calls ended once: when the body has been read to its end or to an error,
// when it is closed, or when ctx ends. The body of a 101 stays writable, and outlives ctx.
func AtEnd(ctx context.Context, resp *http.Response, ended func()) {
	if resp.Body == http.NoBody {
		ended()
		return
	}
	if resp.StatusCode == http.StatusSwitchingProtocols {
		ctx = context.Background()
	}
	body := &watchedBody{ReadCloser: resp.Body, ended: ended}
	body.unwatch = context.AfterFunc(ctx, func() { body.once.Do(ended) })
	if writer, ok := resp.Body.(io.Writer); ok {
		resp.Body = watchedConn{body, writer}
	} else {
		resp.Body = body
	}
}

type watchedBody struct {
	io.ReadCloser
	once    sync.Once
	ended   func()
	unwatch func() bool
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil {
		b.end()
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.end()
	return b.ReadCloser.Close()
}

func (b *watchedBody) end() {
	b.unwatch()
	b.once.Do(b.ended)
}

type watchedConn struct {
	*watchedBody
	io.Writer
}

// CloseWrite is what httputil.ReverseProxy looks for to pass on a half close.
func (c watchedConn) CloseWrite() error {
	if conn, ok := c.Writer.(interface{ CloseWrite() error }); ok {
		return conn.CloseWrite()
	}
	return errors.ErrUnsupported
}
