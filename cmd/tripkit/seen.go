package main

import (
	"context"
	"fmt"
	"net/http"

	"tripkit.example/tripkit/dedupe"
)

type seenCommands struct {
	Seen string `required:"" placeholder:"FILE" help:"The set: a file, sqlite:PATH, redis://HOST or mongodb://HOST/DB."`
	Job  string `default:"default" placeholder:"NAME" help:"The name of the set in a database."`
	JSON bool   `help:"Write JSON."`

	Count  seenCount  `cmd:"" help:"Count the marks."`
	Has    seenHas    `cmd:"" help:"Say whether URLs are marked. The exit code is 1 unless all are."`
	Forget seenForget `cmd:"" help:"Remove the marks of URLs, so that they are fetched again. For one that redirects, name its final_url too."`
	Import seenImport `cmd:"" help:"Mark every URL in a list."`
}

func (*seenCommands) Help() string {
	return `A mark belongs to an account, so give the same credentials in --header as to fetch.

Examples:

    tripkit seen count --seen redis://db --job shop
    tripkit seen forget --seen done.seen https://example.com/
    tripkit seen import --seen done.seen scraped.txt`
}

type access int

const (
	reading access = iota // which works beside a running job
	changing
	creating
)

func (c *seenCommands) open(opened *stores, need access) (dedupe.Set, error) {
	p, err := seenPlace(c.Seen)
	if err != nil {
		return nil, err
	}
	if p.isLocal() && need != creating {
		if err := p.exists(p.address); err != nil {
			return nil, fmt.Errorf("no seen set: %w", err)
		}
	}
	if p.kind == inFiles && need == reading && c.Job == defaultJob {
		return dedupe.LoadFile(p.address)
	}
	return opened.seen(p, c.Job)
}

func (c *seenCommands) guard(opened *stores, need access) (*dedupe.Guard, error) {
	set, err := c.open(opened, need)
	if err != nil {
		return nil, err
	}
	return dedupe.NewGuard(dedupe.GuardConfig{Set: set})
}

type seenCount struct{}

func (seenCount) Run(ctx context.Context, parent *seenCommands, opened *stores, console *console) error {
	set, err := parent.open(opened, reading)
	if err != nil {
		return err
	}
	count, err := set.Count(ctx)
	if err != nil {
		return err
	}
	return console.print(parent.JSON, map[string]int64{"count": count}, fmt.Sprint(count))
}

// A question is what has and forget ask about each of their URLs.
type question struct {
	need   access
	ask    func(*dedupe.Guard, *http.Request) (bool, error)
	ifTrue string
}

type seenURLs struct {
	URLs []string `arg:"" name:"url"`
	callerFlags
}

// answer reports whether every URL was marked.
func (c *seenURLs) answer(ctx context.Context, q question, parent *seenCommands, opened *stores, console *console) (all bool, err error) {
	urls, err := parseURLs(c.URLs...)
	if err != nil {
		return false, err
	}
	template, err := c.template(ctx)
	if err != nil {
		return false, err
	}
	guard, err := parent.guard(opened, q.need)
	if err != nil {
		return false, err
	}
	all = true
	for i, u := range urls {
		marked, err := q.ask(guard, requestFor(template, u))
		if err != nil {
			return false, err
		}
		word, shown := q.ifTrue, redacted(c.URLs[i])
		if !marked {
			word, all = "unseen", false
		}
		if err := console.print(parent.JSON, map[string]any{"url": shown, q.ifTrue: marked}, word+"\t"+shown); err != nil {
			return false, err
		}
	}
	return all, nil
}

type seenHas struct{ seenURLs }

func (c *seenHas) Run(ctx context.Context, parent *seenCommands, opened *stores, console *console) error {
	all, err := c.answer(ctx, question{reading, (*dedupe.Guard).Has, "seen"}, parent, opened, console)
	if err == nil && !all {
		return errReported
	}
	return err
}

type seenForget struct{ seenURLs }

func (c *seenForget) Run(ctx context.Context, parent *seenCommands, opened *stores, console *console) error {
	_, err := c.answer(ctx, question{changing, (*dedupe.Guard).Forget, "forgotten"}, parent, opened, console)
	return err
}

type seenImport struct {
	List string `arg:"" optional:"" name:"file" help:"One URL a line. The default is standard input."`
	callerFlags
}

func (c *seenImport) Run(ctx context.Context, parent *seenCommands, opened *stores, console *console) error {
	in, err := openInput(opened, nil, c.List)
	if err != nil {
		return err
	}
	template, err := c.template(ctx)
	if err != nil {
		return err
	}
	guard, err := parent.guard(opened, creating)
	if err != nil {
		return err
	}
	bad := 0
	imported, err := guard.Import(template.Context(), in.until(ctx), dedupe.ImportOptions{
		Header: template.Header, Host: template.Host,
		OnBadLine: func(err error) {
			bad++
			console.warn(in.named(err))
		},
	})
	if err != nil {
		return fmt.Errorf("after importing %d: %w", imported, err)
	}
	err = console.print(parent.JSON, map[string]int{"imported": imported, "bad_lines": bad}, fmt.Sprint("imported ", imported))
	if err == nil && bad > 0 {
		return errReported
	}
	return err
}
