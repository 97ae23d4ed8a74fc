package dedupe

import (
	"context"
	"errors"
	"io"
	"net/http"

	"tripkit.example/tripkit/internal/reqbody"
	"tripkit.example/tripkit/internal/urllist"
)

// Fingerprint returns what the [Set] knows req by. Like sending req, it closes its body.
func (g *Guard) Fingerprint(req *http.Request) (Fingerprint, error) {
	fp, req, err := g.fingerprint(req)
	reqbody.Close(req)
	return fp, err
}

// Has reports whether req is marked. Marks belong to an account, so req needs the
// credentials or the identity with which it was sent.
func (g *Guard) Has(req *http.Request) (bool, error) { return g.ask("has", g.config.Set.Has, req) }

// Forget removes the mark of req, and reports whether there was one. As for
// [Guard.Has], req needs its credentials.
func (g *Guard) Forget(req *http.Request) (bool, error) {
	return g.ask("forget", g.config.Set.Forget, req)
}

func (g *Guard) ask(op string, method func(context.Context, Fingerprint) (bool, error), req *http.Request) (bool, error) {
	fp, err := g.Fingerprint(req)
	if err != nil {
		return false, err
	}
	found, err := method(req.Context(), fp)
	return found && err == nil, setError(op, err)
}

// ImportOptions are the options of [Guard.Import].
type ImportOptions struct {
	// Header has the credentials with which the URLs will be asked for, if any.
	Header http.Header
	// Host is the Request.Host with which they will be asked for, if any.
	Host string
	// OnBadLine is told of each line that holds no usable URL, by an error that gives
	// its number. By default the first such error is returned, after the rest of the
	// list has been imported.
	OnBadLine func(error)
}

// Import marks a GET of each URL in a list, and returns how many it marked, repeats
// included. The list has one URL a line, in UTF-8 or in UTF-16 with a byte order mark,
// and may have blank lines and # comments. It streams, so it may be of any length.
func (g *Guard) Import(ctx context.Context, list io.Reader, options ImportOptions) (int, error) {
	batch := importBatch{guard: g}
	req := (&http.Request{Header: options.Header, Host: options.Host}).WithContext(ctx)
	var listErr error
	for entry, err := range urllist.Read(list) {
		_, badLine := errors.AsType[*urllist.LineError](err)
		switch {
		case ctx.Err() != nil:
			return batch.marked, context.Cause(ctx)
		case err == nil:
			req.URL = entry.URL
			if err := batch.add(req); err != nil {
				return batch.marked, err
			}
		case badLine && options.OnBadLine != nil:
			options.OnBadLine(err)
		case !badLine || listErr == nil:
			listErr = errors.Join(listErr, err)
		}
	}
	err := batch.flush(ctx)
	return batch.marked, errors.Join(listErr, err)
}

type importBatch struct {
	guard   *Guard
	pending []Fingerprint
	marked  int
}

func (b *importBatch) add(req *http.Request) error {
	fp, err := b.guard.Fingerprint(req)
	if err != nil {
		return err
	}
	if b.pending = append(b.pending, fp); len(b.pending) < MaxBatch {
		return nil
	}
	return b.flush(req.Context())
}

func (b *importBatch) flush(ctx context.Context) error {
	if err := b.guard.config.Set.Mark(ctx, b.pending, b.guard.config.TTL); err != nil {
		return setError("mark", err)
	}
	b.marked += len(b.pending)
	b.pending = b.pending[:0]
	return nil
}
