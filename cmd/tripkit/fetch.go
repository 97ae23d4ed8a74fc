package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"golang.org/x/time/rate"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/retry"
)

type fetchCommand struct {
	URLs  []string `arg:"" optional:"" name:"url" help:"With none, and no --input, they are read from standard input."`
	Input string   `short:"i" placeholder:"FILE" help:"Read URLs from a file, one a line."`
	Out   string   `short:"o" placeholder:"FILE" help:"Append the results to a file, or upsert them into mongodb://HOST/DB."`
	Save  string   `placeholder:"DIR" help:"Keep the body of each 2xx answer in a file."`

	Cache     string   `placeholder:"DIR" help:"Keep a cache in a folder, sqlite:PATH or redis://HOST."`
	CacheSize byteSize `placeholder:"SIZE" help:"Bound a cache in a folder or SQLite (default 1GiB)."`
	TTL       duration `placeholder:"DURATION" help:"Take pages for fresh this long, whatever the server says."`
	Offline   bool     `help:"Answer from the cache alone."`

	Seen      string   `placeholder:"FILE" help:"Skip URLs that were done before, as kept in a file, sqlite:PATH, redis://HOST or mongodb://HOST/DB."`
	Job       string   `default:"default" placeholder:"NAME" help:"Name the seen set and the collection in a database."`
	Lease     duration `default:"30s" placeholder:"DURATION" help:"How long a dead worker's URLs stay claimed (default ${default})."`
	StoreWait duration `default:"30s" placeholder:"DURATION" help:"How long to wait for a database of --seen or --out that fails in mid-run (default ${default})."`

	Rate        *float64 `placeholder:"N" help:"Send at most N requests a second to each host. By default only the server sets a limit."`
	SharedLimit string   `placeholder:"URL" help:"Share --rate and servers' pauses with other workers, through redis://HOST."`
	Workers     int      `default:"8" placeholder:"N" help:"Fetch N URLs at a time (default ${default})."`
	Attempts    int      `default:"4" placeholder:"N" help:"Try each URL up to N times (default ${default})."`
	Timeout     duration `default:"30s" placeholder:"DURATION" help:"Give up an attempt when the server is silent this long; 0 is never (default ${default})."`
	callerFlags

	Verbose bool `short:"v" help:"Log each event of the layers to standard error."`
}

func (*fetchCommand) Help() string {
	return `Each line has url, final_url, status, bytes, sha256, cache, attempts and error. A 404 is a result. The exit code is 1 if a URL was bad or ended in a network error, a rate limit, a 407, a 408 or a 5xx, and 2 on bad usage. With --seen, the same command resumes after Ctrl-C or a crash.

Examples:

    tripkit fetch -H 'Accept: application/json' https://example.com/api/items
    tripkit fetch --input urls.txt --rate 5 --seen done.seen --save pages --out pages.jsonl
    tripkit fetch --input urls.txt --cache .cache --ttl 7d
    tripkit fetch --input urls.txt --rate 40 --shared-limit redis://db --seen redis://db`
}

const maxWorkers = 10_000

// Validate is called by the parser.
func (c *fetchCommand) Validate() error {
	switch {
	case c.Rate != nil && (!(*c.Rate > 0) || math.IsInf(*c.Rate, 0)):
		return errors.New("--rate must be above 0; leave it out for no limit")
	case c.Workers < 1 || c.Workers > maxWorkers:
		return fmt.Errorf("--workers must be from 1 to %d", maxWorkers)
	case c.Attempts < 1:
		return errors.New("--attempts must be 1 or more")
	case c.Lease < duration(100*time.Millisecond):
		return errors.New("--lease must be 100ms or more")
	case c.Offline && c.Cache == "":
		return errors.New("--offline needs --cache")
	}
	return nil
}

func (c *fetchCommand) Run(interrupted context.Context, console *console, opened *stores) error {
	ctx, abort := context.WithCancelCause(interrupted)
	defer abort(nil)
	if err := checkProxies(); err != nil {
		return err
	}
	in, err := openInput(opened, c.URLs, c.Input)
	if err != nil {
		return err
	}
	fetcher, err := c.newFetcher(ctx, in, console, opened)
	if err != nil {
		return err
	}
	progress := startProgress(console, fetcher.kit, in)
	(&crew{fetcher: fetcher, progress: progress, abort: abort}).run(ctx, in, c.Workers)
	progress.finish()
	switch {
	case interrupted.Err() != nil && c.Seen != "":
		console.note("Interrupted. The same command resumes.")
	case interrupted.Err() != nil:
		console.note("Interrupted. With --seen, a run can be resumed.")
	case ctx.Err() == nil && progress.anyFailed():
		return errReported
	}
	return context.Cause(ctx)
}

func (c *fetchCommand) newFetcher(ctx context.Context, in input, console *console, opened *stores) (f *fetcher, err error) {
	opened.cacheSize, opened.lease = int64(c.CacheSize), time.Duration(c.Lease)
	patience := &patience{run: ctx, limit: time.Duration(c.StoreWait), console: console}
	f = &fetcher{attempts: c.Attempts}
	if f.template, err = c.template(ctx); err != nil {
		return nil, err
	}
	config := tripkit.Config{
		Retry:    retry.Config{MaxAttempts: c.Attempts, AttemptTimeout: time.Duration(c.Timeout)},
		Observer: observerFor(console, c.Verbose),
	}
	if err := c.setLimit(&config, opened); err != nil {
		return nil, err
	}
	if err := c.setCache(&config, opened); err != nil {
		return nil, err
	}
	if err := c.setGuard(&config, opened, patience); err != nil {
		return nil, err
	}
	if c.writesOverInput(in) {
		return nil, usageError{errors.New("--out names the file of --input or --seen")}
	}
	if f.results, err = openResults(c.Out, c.Job, opened, patience); err != nil {
		return nil, err
	}
	if f.saver, err = openSaver(atHome(c.Save), opened); err != nil {
		return nil, err
	}
	kit, err := tripkit.New(config)
	if f.kit, err = opened.keep(kit, err); err != nil {
		return nil, err
	}
	f.stack = awaitingTargets(f.kit.Wrap(newBase(c.Workers, time.Duration(c.Timeout))))
	return f, nil
}

// writesOverInput ignores errors: what cannot be looked at is the same as no other file.
func (c *fetchCommand) writesOverInput(in input) bool {
	out, err := os.Stat(atHome(c.Out))
	list, _ := in.list.Stat()
	seen, _ := os.Stat(atHome(c.Seen))
	return err == nil && out.Mode().IsRegular() && (os.SameFile(out, list) || os.SameFile(out, seen))
}

func (c *fetchCommand) setLimit(config *tripkit.Config, opened *stores) error {
	if c.Rate != nil {
		config.RateLimit.Rate = rate.Limit(*c.Rate)
	}
	if c.SharedLimit == "" {
		return nil
	}
	p, err := parsePlace("--shared-limit", c.SharedLimit, inRedis)
	if err == nil {
		config.RateLimit.Shared, err = opened.limiter(p)
	}
	return err
}

func (c *fetchCommand) setCache(config *tripkit.Config, opened *stores) (err error) {
	config.Cache.TTL = time.Duration(c.TTL)
	if c.Cache == "" {
		config.Cache.Store, err = cache.NewMemoryStore(cache.MemoryConfig{MaxBytes: cacheMemory})
		return err
	}
	p, err := cachePlace(c.Cache)
	if c.Offline && err == nil {
		config.Cache.Mode, err = cache.Offline, cacheExists(p)
	}
	if err == nil {
		config.Cache.Store, err = opened.cache(p)
	}
	return err
}

func (c *fetchCommand) setGuard(config *tripkit.Config, opened *stores, patience *patience) error {
	if c.Seen == "" {
		return nil
	}
	p, err := seenPlace(c.Seen)
	if err != nil {
		return err
	}
	set, err := opened.seen(p, c.Job)
	if err != nil {
		return err
	}
	if p.kind != inFiles {
		// A wrong address or password should fail now, and not after --store-wait.
		if _, err := set.Has(patience.run, dedupe.Fingerprint{}); err != nil {
			return err
		}
		set = patientSet{set, patience}
	}
	config.Guard = dedupe.GuardConfig{Set: set, Acknowledge: true}
	return nil
}
