package testkit

import (
	"io"
	"net/http"
	"sync"

	"tripkit.example/tripkit/transport"
)

// An OvertakenBody forces an order of events that net/http allows but seldom shows:
// Close drains the rest of the body ahead of a Read that has already begun, and
// that Read then finds a clean end.
type OvertakenBody struct {
	// Reading is closed once a Read has begun.
	Reading chan struct{}

	body       io.ReadCloser
	drained    chan struct{}
	begin, end sync.Once
}

// Overtaking returns base with each body overtaken.
func Overtaking(base http.RoundTripper) http.RoundTripper {
	return transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		resp, err := base.RoundTrip(req)
		if err == nil {
			resp.Body = Overtake(resp.Body)
		}
		return resp, err
	})
}

// Overtake wraps body, which must have an end.
func Overtake(body io.ReadCloser) *OvertakenBody {
	return &OvertakenBody{Reading: make(chan struct{}), body: body, drained: make(chan struct{})}
}

func (b *OvertakenBody) Read([]byte) (int, error) {
	b.begin.Do(func() { close(b.Reading) })
	<-b.drained
	return 0, io.EOF
}

// Close lets the Read go on.
func (b *OvertakenBody) Close() error {
	b.end.Do(func() {
		_, _ = io.Copy(io.Discard, b.body)
		close(b.drained)
	})
	return b.body.Close()
}
