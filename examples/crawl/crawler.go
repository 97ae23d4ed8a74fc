package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/pipeline"
)

const workers = 8

type crawler struct {
	client *http.Client
	pages  *pipeline.Pipeline[page]
}

func newCrawler(kit *tripkit.Kit, pages *pipeline.Pipeline[page]) *crawler {
	// A redirect is taken as a link, so it too stays on the host.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &crawler{kit.Client(&http.Client{Timeout: 5 * time.Minute, CheckRedirect: stay}), pages}
}

// crawl goes on after a page has failed. The next run tries that page again.
func (c *crawler) crawl(ctx context.Context, start *url.URL) (found int, failures error) {
	type visit struct {
		links []*url.URL
		err   error
	}
	visits, active := make(chan visit), 0
	queue, queued := []*url.URL{start}, map[string]bool{start.String(): true}
	for len(queue) > 0 || active > 0 {
		for ; len(queue) > 0 && active < workers; queue, active = queue[1:], active+1 {
			go func(u *url.URL) {
				links, err := c.visit(ctx, u)
				visits <- visit{links, err}
			}(queue[0])
		}
		done := <-visits
		active, failures = active-1, errors.Join(failures, done.err)
		for _, link := range done.links {
			if link.Host == start.Host && !queued[link.String()] {
				queue, queued[link.String()] = append(queue, link), true
			}
		}
	}
	return len(queued), failures
}

// visit saves a page unless that was done before, and returns its links either way.
func (c *crawler) visit(ctx context.Context, u *url.URL) ([]*url.URL, error) {
	resp, err := c.get(ctx, u)
	saved := errors.Is(err, dedupe.ErrSeen)
	switch {
	case errors.Is(err, dedupe.ErrBusy): // another worker has it, by another spelling
		return nil, nil
	case saved:
		resp, err = c.get(dedupe.WithBypass(ctx), u)
	}
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	defer dedupe.Release(resp)
	if target, err := resp.Location(); err == nil && resp.StatusCode/100 == 3 {
		return []*url.URL{sendable(target)}, nil
	}
	// The guard would not mark these, so each run would save them again.
	if resp.StatusCode/100 != 2 && resp.StatusCode != http.StatusNotFound && resp.StatusCode != http.StatusGone {
		return nil, fmt.Errorf("%s: %s", u.Path, resp.Status)
	}
	page, links, err := scrape(resp)
	if err == nil {
		_, err = io.Copy(io.Discard, resp.Body) // only a body that was read to its end is cached
	}
	if err != nil || saved {
		return links, err
	}
	return links, c.pages.Process(ctx, resp, page)
}

func (c *crawler) get(ctx context.Context, u *url.URL) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	return c.client.Do(req)
}
