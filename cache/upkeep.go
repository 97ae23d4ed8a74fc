package cache

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"strings"
	"time"

	"tripkit.example/tripkit/internal/secret"
)

// Stats sums up the entries of a cache.
type Stats struct {
	Entries        int64
	Bytes          int64     // of the bodies
	Oldest, Newest time.Time // by [Entry.Received]; zero if there are no entries
}

// List yields the entries of every identity, in no order, and ends after an error.
// It and all methods built on it fail with [errors.ErrUnsupported] on a Store
// that cannot list.
func (l *Layer) List(ctx context.Context) iter.Seq2[*Entry, error] { return l.store.List(ctx) }

// Stats goes through all entries.
func (l *Layer) Stats(ctx context.Context) (Stats, error) {
	var stats Stats
	for e, err := range l.List(ctx) {
		if err != nil {
			return Stats{}, err
		}
		stats.Entries++
		stats.Bytes += e.Size
		if stats.Oldest.IsZero() || e.Received().Before(stats.Oldest) {
			stats.Oldest = e.Received()
		}
		if e.Received().After(stats.Newest) {
			stats.Newest = e.Received()
		}
	}
	return stats, nil
}

// Delete removes what is stored for a URL, for every identity. The URL may be as
// it was requested, or as [Entry.URL] shows it. What was requested with another
// Request.Host takes [Layer.DeletePrefix].
func (l *Layer) Delete(ctx context.Context, rawURL string) error {
	u, err := parseURL(rawURL)
	if err != nil {
		return err
	}
	if strings.Contains(rawURL, secret.Mask) {
		shown := shownURL(u)
		if _, err := l.deleteForGood(ctx, func(e *Entry) bool { return e.URL == shown }); !errors.Is(err, errors.ErrUnsupported) && err != nil {
			return err
		}
	}
	defer l.removals.of(u).Add(1)
	return l.invalidate(ctx, l.resource(u, ""))
}

// ShownURL returns the [Entry.URL] that a request for rawURL is listed under.
func ShownURL(rawURL string) (string, error) {
	u, err := parseURL(rawURL)
	if err != nil {
		return "", err
	}
	return shownURL(u), nil
}

// DeletePrefix removes the entries whose URL begins with prefix, which needs a
// scheme and a whole host, and returns their number.
func (l *Layer) DeletePrefix(ctx context.Context, prefix string) (int, error) {
	prefix, err := ShownURL(prefix)
	if err != nil {
		return 0, err
	}
	return l.deleteForGood(ctx, func(e *Entry) bool { return strings.HasPrefix(e.URL, prefix) })
}

// Prune removes the entries that the origin last sent or confirmed more than age
// ago, and returns their number.
func (l *Layer) Prune(ctx context.Context, age time.Duration) (int, error) {
	if age < 0 {
		return 0, errors.New("cache: the age to prune at is negative")
	}
	cutoff := time.Now().Add(-age)
	return l.DeleteFunc(ctx, func(e *Entry) bool { return e.Received().Before(cutoff) })
}

// Clear removes all entries, and returns their number.
func (l *Layer) Clear(ctx context.Context) (int, error) {
	return l.deleteForGood(ctx, func(*Entry) bool { return true })
}

// deleteForGood also keeps all fetches in flight from storing, as any may bring a match back.
func (l *Layer) deleteForGood(ctx context.Context, match func(*Entry) bool) (int, error) {
	l.writes.addAll()
	defer l.removals.ofAll.Add(1)
	return l.DeleteFunc(ctx, match)
}

// DeleteFunc removes the entries that match, and returns their number.
func (l *Layer) DeleteFunc(ctx context.Context, match func(*Entry) bool) (deleted int, err error) {
	for e, err := range l.List(ctx) {
		if err != nil {
			return deleted, err
		}
		if !match(e) {
			continue
		}
		if err := l.store.Delete(ctx, e); err != nil {
			return deleted, err
		}
		deleted++
	}
	return deleted, nil
}

func parseURL(rawURL string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil || u.Scheme == "" || u.Host == "" {
		return nil, fmt.Errorf("cache: %q is not a URL with a scheme and a host", secret.RawURL(rawURL))
	}
	return u, nil
}
