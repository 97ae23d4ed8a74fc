package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"tripkit.example/tripkit/cache"
)

type cacheCommands struct {
	Cache string `required:"" placeholder:"DIR" help:"The cache: a folder, sqlite:PATH or redis://HOST."`
	JSON  bool   `help:"Write JSON."`

	Stats cacheStats  `cmd:"" help:"Count the entries and their bytes."`
	Ls    cacheList   `cmd:"" help:"List the entries, in no order."`
	Show  cacheShow   `cmd:"" help:"Show what is stored for a URL."`
	Rm    cacheRemove `cmd:"" help:"Remove what is stored for URLs, for every identity."`
	Prune cachePrune  `cmd:"" help:"Remove the entries that are older than an age."`
	Clear cacheClear  `cmd:"" help:"Remove all entries."`
}

func (*cacheCommands) Help() string {
	return `Examples:

    tripkit cache ls --cache .cache https://example.com/docs/
    tripkit cache show --cache .cache --body https://example.com/
    tripkit cache prune --cache sqlite:crawl.db --older-than 7d`
}

// ProvideLayer gives each subcommand its cache.
func (c *cacheCommands) ProvideLayer(opened *stores) (*cache.Layer, error) {
	p, err := cachePlace(c.Cache)
	if err == nil {
		err = cacheExists(p)
	}
	if err != nil {
		return nil, err
	}
	store, err := opened.cache(p)
	if err != nil {
		return nil, err
	}
	layer, err := cache.New(cache.Config{Store: store, Mode: cache.Offline})
	return opened.keep(layer, err)
}

// cacheExists keeps a mistyped path from becoming an empty cache.
func cacheExists(p place) error {
	if !p.isLocal() {
		return nil
	}
	path := p.address
	if p.kind == inFiles {
		path = filepath.Join(path, "tripkit")
	}
	if err := p.exists(path); err != nil {
		return fmt.Errorf("%s holds no cache: %w", p.address, err)
	}
	return nil
}

type cacheStats struct{}

func (cacheStats) Run(ctx context.Context, parent *cacheCommands, layer *cache.Layer, console *console) error {
	stats, err := layer.Stats(ctx)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("entries  %d\nbytes    %s", stats.Entries, humanize.IBytes(uint64(stats.Bytes)))
	if stats.Entries > 0 {
		text += fmt.Sprintf("\noldest   %s\nnewest   %s", stats.Oldest.Format(time.RFC3339), stats.Newest.Format(time.RFC3339))
	}
	return console.print(parent.JSON, struct {
		Entries int64     `json:"entries"`
		Bytes   int64     `json:"bytes"`
		Oldest  time.Time `json:"oldest,omitzero"`
		Newest  time.Time `json:"newest,omitzero"`
	}(stats), text)
}

type cacheRemove struct {
	URLs   []string `arg:"" name:"url"`
	Prefix bool     `help:"Remove every entry whose URL begins with one of these."`
}

func (c *cacheRemove) Run(ctx context.Context, parent *cacheCommands, layer *cache.Layer, console *console) error {
	matches, err := matcher(c.Prefix, c.URLs...)
	if err != nil {
		return err
	}
	removed, err := layer.DeleteFunc(ctx, matches)
	return parent.reportRemoved(console, removed, err)
}

// matcher takes URLs as they were fetched, or as they are listed.
func matcher(asPrefixes bool, arguments ...string) (func(*cache.Entry) bool, error) {
	urls, err := parseURLs(arguments...)
	if err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	for _, u := range urls {
		shown, err := cache.ShownURL(u.String())
		if err != nil {
			return nil, usageError{err}
		}
		listed[shown] = true
	}
	return func(e *cache.Entry) bool {
		if asPrefixes {
			for prefix := range listed {
				if strings.HasPrefix(e.URL, prefix) {
					return true
				}
			}
		}
		return listed[e.URL]
	}, nil
}

type cachePrune struct {
	OlderThan duration `required:"" placeholder:"AGE" help:"The time since the server last sent or confirmed an entry, such as 12h or 7d."`
}

func (c *cachePrune) Run(ctx context.Context, parent *cacheCommands, layer *cache.Layer, console *console) error {
	removed, err := layer.Prune(ctx, time.Duration(c.OlderThan))
	return parent.reportRemoved(console, removed, err)
}

type cacheClear struct{}

func (cacheClear) Run(ctx context.Context, parent *cacheCommands, layer *cache.Layer, console *console) error {
	removed, err := layer.Clear(ctx)
	return parent.reportRemoved(console, removed, err)
}

func (c *cacheCommands) reportRemoved(console *console, removed int, err error) error {
	if err != nil {
		return fmt.Errorf("after removing %d: %w", removed, err)
	}
	return console.print(c.JSON, map[string]int{"removed": removed}, fmt.Sprint("removed ", removed))
}
