package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/canonical"
	"tripkit.example/tripkit/internal/secret"
	"tripkit.example/tripkit/internal/urllist"
	"tripkit.example/tripkit/internal/waiting"
	"tripkit.example/tripkit/pipeline"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

// A fetcher takes one URL through the stack and into the results.
type fetcher struct {
	kit      *tripkit.Kit
	stack    http.RoundTripper
	template *http.Request
	results  *pipeline.Pipeline[result]
	saver    *saver // or nil
	attempts int    // for each URL
}

type outcome int

const (
	fetched outcome = iota
	failed
	seenBefore
	badURL
	busy // not settled, so it has to be asked for again
)

// fetch returns an error only if the run cannot go on. buffer is for copying.
func (f *fetcher) fetch(entry urllist.Entry, buffer []byte) (outcome, error) {
	ctx := f.template.Context()
	r := result{URL: redacted(entry.Text)}
	resp, err := f.download(ctx, entry.URL, &r, buffer)
	defer dedupe.Release(resp)
	skip, _ := errors.AsType[*dedupe.SkipError](err)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		return failed, context.Cause(ctx)
	case isFatal(err):
		return failed, withoutURL(err)
	case errors.Is(err, dedupe.ErrBusy):
		return busy, nil
	case skip != nil && !skip.Redirected:
		return seenBefore, nil
	case skip != nil:
		r.FinalURL, r.Skipped, r.Error = canonical.EscapeIllegal(skip.URL), true, "redirects to a page that was seen before"
	default:
		r.Error, resp = escapeControls(secret.Text(withoutURL(err).Error())), nil // nothing to acknowledge
	}
	// A page that has arrived is worth keeping, also after Ctrl-C.
	return r.outcome(), f.results.Process(context.WithoutCancel(ctx), resp, r)
}

// download starts over when a body is cut and cannot be resumed, as most compressed ones cannot.
// The retry layer could not do that alone, since its caller already has the first bytes.
func (f *fetcher) download(ctx context.Context, target *url.URL, r *result, buffer []byte) (*http.Response, error) {
	for trip := newJourney(f.stack); ; {
		req := requestFor(f.template.WithContext(ctx), target)
		*r = result{URL: r.URL, Attempts: r.Attempts, id: idOf(req)}
		resp, err := trip.start(req)
		answered := err == nil
		if answered {
			err = f.read(r, req, resp, buffer)
		}
		report := transport.ReportOf(resp)
		spent := trip.tally.total(report)
		r.Attempts, r.gaveUp = r.Attempts+spent, report.GaveUp && !standsIn(report)
		trip.used += max(spent, 1)
		if err == nil || !answered || isFatal(err) {
			return resp, err
		}
		wait, again := f.planRestart(resp, trip.used, err)
		if !again {
			return resp, err
		}
		dedupe.Release(resp)
		if errors.Is(err, dedupe.ErrLeftBehind) {
			ctx = alone(ctx)
		}
		if err := waiting.Sleep(ctx, wait); err != nil {
			return nil, err
		}
		ctx = retry.WithConfig(ctx, retry.Config{MaxAttempts: max(f.attempts-trip.used, 1)})
	}
}

func (f *fetcher) planRestart(resp *http.Response, attempts int, cut error) (wait time.Duration, ok bool) {
	report := transport.ReportOf(resp)
	switch leftBehind := errors.Is(cut, dedupe.ErrLeftBehind); {
	case standsIn(report):
		return 0, leftBehind // the cache has this hop, so it takes no attempt
	case leftBehind:
	case report.Cache == transport.CacheMiss || report.Cache == transport.CacheBypass:
		return f.kit.Retry().PlanRestart(f.template.Context(), resp, attempts, cut)
	}
	return 0, attempts < f.attempts // the server is not at fault
}

func (r result) outcome() outcome {
	switch {
	case r.Skipped:
		return seenBefore
	case r.failed():
		return failed
	}
	return fetched
}

func (f *fetcher) read(r *result, req *http.Request, resp *http.Response, buffer []byte) (err error) {
	defer resp.Body.Close()
	r.FinalURL = canonical.EscapeIllegal(secret.URL(resp.Request.URL))
	r.Status, r.Cache = resp.StatusCode, string(transport.ReportOf(resp).Cache)
	digest := sha256.New()
	copyTo := func(out io.Writer) (err error) {
		r.Bytes, err = io.CopyBuffer(out, resp.Body, buffer)
		return err
	}
	if f.saver == nil || resp.StatusCode/100 != 2 {
		err = copyTo(digest)
	} else {
		r.File, err = f.saver.save(fileName(req.URL, r.id), func(file io.Writer) error { return copyTo(io.MultiWriter(digest, file)) })
	}
	if err == nil {
		r.SHA256 = hex.EncodeToString(digest.Sum(nil))
	}
	return err
}

// isFatal reports whether every other URL would fail in the same way.
func isFatal(err error) bool {
	_, ofSet := errors.AsType[*dedupe.SetError](err)
	_, ofSaving := errors.AsType[*saveError](err)
	return ofSet || ofSaving
}

// withoutURL removes what http.Client adds, since that shows the whole query.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
