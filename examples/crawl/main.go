// Crawl follows the links of one host, and writes a line of JSON for each page.
// Kill it at any moment, and the same command goes on where it stopped.
//
//	go run ./examples/crawl -state crawl-state https://example.com/
//
// A seen set is not a work queue: it knows which pages were saved, but not their
// links. So a resumed crawl walks the saved pages again, out of the cache.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/time/rate"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/pipeline"
	"tripkit.example/tripkit/ratelimit"
)

func main() {
	state := flag.String("state", "crawl-state", "the folder for the cache, the seen set and pages.jsonl")
	perSecond := flag.Float64("rate", 10, "requests a second")
	flag.Parse()
	start, err := url.Parse(flag.Arg(0))
	if err != nil || start.Host == "" || flag.NArg() > 1 {
		log.Fatal("usage: crawl [-state DIR] [-rate N] URL")
	}
	if err := run(context.Background(), start, *state, rate.Limit(*perSecond)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, start *url.URL, state string, limit rate.Limit) (err error) {
	if err := os.MkdirAll(state, 0o700); err != nil {
		return err
	}
	seen, err := dedupe.OpenFile(filepath.Join(state, "seen"))
	if err != nil {
		return err
	}
	defer seen.Close()
	sink, err := pipeline.OpenJSONLines[page](filepath.Join(state, "pages.jsonl"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sink.Close()) }()
	pages, err := pipeline.New(pipeline.Config[page]{Sink: sink})
	if err != nil {
		return err
	}
	kit, err := tripkit.New(tripkit.Config{
		CacheDir:  state,
		Cache:     cache.Config{TTL: 30 * 24 * time.Hour},
		RateLimit: ratelimit.Config{Rate: limit},
		Guard:     dedupe.GuardConfig{Set: seen, Acknowledge: true},
	})
	if err != nil {
		return err
	}
	defer kit.Close()

	found, err := newCrawler(kit, pages).crawl(ctx, start)
	fmt.Printf("%d pages, of which %d are new\n", found, pages.Stats().Written)
	return err
}
