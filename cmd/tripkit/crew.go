package main

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/urllist"
	"tripkit.example/tripkit/internal/waiting"
	"tripkit.example/tripkit/transport"
)

// A crew of workers goes through a list, and comes back to the URLs that were busy.
type crew struct {
	fetcher  *fetcher
	progress *progress
	abort    context.CancelCauseFunc

	tasks chan task
	// unsettled has a token for each URL that was read and is not settled yet. It
	// bounds memory even if every URL of the list is busy.
	unsettled chan struct{}
}

type task struct {
	urllist.Entry
	delay time.Duration // before it was last asked for
}

const (
	maxSetAside = 4096
	firstDelay  = 50 * time.Millisecond
	lastDelay   = time.Second
)

func longer(delay time.Duration) time.Duration { return min(max(2*delay, firstDelay), lastDelay) }

// awaitingTargets waits where a redirect or a restart leads to a page that is busy. To set the URL
// aside would send the hops before it again at each look, and renew its attempts.
func awaitingTargets(stack http.RoundTripper) http.RoundTripper {
	return transport.RoundTripperFunc(func(req *http.Request) (*http.Response, error) {
		for delay := firstDelay; ; delay = longer(delay) {
			resp, err := stack.RoundTrip(req)
			if !errors.Is(err, dedupe.ErrBusy) || !isUnderWay(req) {
				return resp, err
			}
			if err := waiting.Sleep(req.Context(), delay); err != nil {
				return nil, err
			}
		}
	})
}

func isUnderWay(req *http.Request) bool {
	tally, ok := tallyIn(req.Context())
	return req.Response != nil || ok && tally.isRestart
}

// run returns when every URL is settled, or ctx has ended.
func (c *crew) run(ctx context.Context, in input, workers int) {
	c.tasks, c.unsettled = make(chan task, workers), make(chan struct{}, 2*workers+maxSetAside)
	go c.feed(ctx, in) // not waited for, as nothing interrupts a read of standard input
	var group sync.WaitGroup
	for range workers {
		group.Go(func() { c.work(ctx) })
	}
	group.Wait()
}

func (c *crew) feed(ctx context.Context, in input) {
	for entry, err := range in.entries() {
		switch {
		case ctx.Err() != nil:
			return
		case isBadURL(err):
			c.progress.console.warn(err)
			c.progress.add(badURL)
		case err != nil:
			c.abort(err)
		case send(ctx, c.unsettled, struct{}{}):
			send(ctx, c.tasks, task{Entry: entry})
		}
	}
	for range cap(c.unsettled) { // to hold every token is to know that all is settled
		if !send(ctx, c.unsettled, struct{}{}) {
			return
		}
	}
	close(c.tasks)
}

func (c *crew) work(ctx context.Context) {
	buffer := make([]byte, 32<<10)
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case t, more := <-c.tasks:
			if !more {
				return
			}
			c.settle(ctx, t, buffer)
		}
	}
}

func (c *crew) settle(ctx context.Context, t task, buffer []byte) {
	switch outcome, err := c.fetcher.fetch(t.Entry, buffer); {
	case err != nil:
		c.abort(err)
	case outcome == busy:
		t.delay = longer(t.delay)
		go func() {
			if waiting.Sleep(ctx, t.delay) == nil {
				send(ctx, c.tasks, t)
			}
		}()
	default:
		c.progress.add(outcome)
		<-c.unsettled
	}
}

func send[T any](ctx context.Context, to chan<- T, value T) (sent bool) {
	select {
	case to <- value:
		return true
	case <-ctx.Done():
		return false
	}
}
