package dedupe

import (
	"io"
	"net/http"
	"slices"

	"tripkit.example/tripkit/internal/fanout"
	"tripkit.example/tripkit/transport"
)

// A sharedResponse is what each caller's copy is made from. No caller can reach it.
type sharedResponse struct {
	head     http.Response
	original *http.Response // whose Trailer is filled in as its body ends
	bodiless bool
}

func share(req *http.Request, resp *http.Response) *sharedResponse {
	s := &sharedResponse{*resp, resp, isBodiless(req, resp)}
	s.head.Trailer = resp.Trailer.Clone()
	return s
}

func (s *sharedResponse) copyFor(req *http.Request, body *fanout.Reader, leads bool) *http.Response {
	resp := s.head
	// The leader gets a copy too, as a base may read its header during a follower's Read.
	resp.Header, resp.Trailer = resp.Header.Clone(), resp.Trailer.Clone()
	resp.TransferEncoding = slices.Clone(resp.TransferEncoding)
	if s.bodiless {
		_ = body.Close()
		resp.Body = http.NoBody
	} else {
		resp.Body = &trailedBody{body, s.original, &resp}
	}
	sent := s.head.Request.Clone(req.Context())
	if !leads {
		sent.Response = req.Response
	}
	rebind(req, &resp, sent, leads)
	if r := receiptOf(s.original); r != nil && leads { // from a guard below
		attach(&resp, receiptKey{}, &receipt{r.claim, sent.URL, r.below})
	}
	return &resp
}

// handOver gives the leader the response itself.
func handOver(req *http.Request, resp *http.Response, body *fanout.Reader) *http.Response {
	switch {
	case resp.Body == http.NoBody:
		_ = body.Close()
	case resp.StatusCode == http.StatusSwitchingProtocols:
		resp.Body = upgradedBody(body, resp.Body)
	default:
		resp.Body = body
	}
	rebind(req, resp, resp.Request, true)
	return resp
}

// rebind gives resp.Request the caller's context in place of the fetch's, so that a
// request which is made from it ends when the caller's would.
func rebind(req *http.Request, resp *http.Response, sent *http.Request, leads bool) {
	report, ctx := transport.ReportOf(resp), req.Context()
	if !leads {
		report.Shared = true
	} else if below := resp.Request.Context(); !isBare(below) {
		ctx = leaderContext{ctx, below}
	}
	resp.Request = sent.WithContext(ctx)
	*transport.Annotate(req, resp) = report
}

type trailedBody struct {
	*fanout.Reader
	from, to *http.Response
}

func (b *trailedBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err == io.EOF {
		b.to.Trailer = b.from.Trailer.Clone()
	}
	return n, err
}

// upgradedBody is the connection of a 101 that the request did not ask for.
func upgradedBody(body *fanout.Reader, conn io.ReadCloser) io.ReadCloser {
	if writable, ok := conn.(io.ReadWriter); ok {
		return struct {
			io.ReadWriter
			io.Closer
		}{writable, body}
	}
	return body
}
