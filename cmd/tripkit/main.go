// Tripkit fetches lists of URLs through the whole stack, and looks after the caches
// and seen sets that this leaves. Run it with --help, or see docs/command.md.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"
)

// version is set by the packager.
var version string

type commands struct {
	Fetch   fetchCommand     `cmd:"" help:"Fetch URLs, and write a line of JSON for each."`
	Cache   cacheCommands    `cmd:"" help:"Look into a cache, or remove from it."`
	Seen    seenCommands     `cmd:"" help:"Look into a seen set, or change it."`
	Version kong.VersionFlag `help:"Print the version."`
}

const description = `Fetch pages without wasting bandwidth, overloading servers or losing any.

Examples:

    tripkit fetch https://example.com/
    tripkit fetch --input urls.txt --cache .cache --seen done.seen --out pages.jsonl
    tripkit cache prune --cache .cache --older-than 7d
    tripkit seen import --seen done.seen scraped.txt`

const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// A usageError is a mistake in the command line that the parser could not see.
type usageError struct{ error }

// errReported fails a command whose output has already said why.
var errReported = errors.New("reported")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C ends the process at once
	os.Exit(run(ctx, os.Args[1:], newConsole(os.Stdout, os.Stderr)))
}

func run(ctx context.Context, args []string, console *console) (exitCode int) {
	parser := kong.Must(&commands{}, kong.Name("tripkit"), kong.Description(description),
		kong.Vars{"version": "tripkit " + currentVersion()}, kong.BindTo(ctx, (*context.Context)(nil)))
	opened := newStores()
	command, err := parser.Parse(args)
	if err != nil {
		err = usageError{err}
	} else {
		err = command.Run(console, opened)
	}
	if closeErr := opened.close(); closeErr != nil {
		console.warn(closeErr)
		exitCode = exitFailed
	}
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitCode
	case ctx.Err() != nil:
		return exitInterrupted
	case misused:
		console.warn(err)
		console.note("Run 'tripkit --help', or 'tripkit COMMAND --help'.")
		return exitUsage
	case !errors.Is(err, errReported):
		console.warn(err)
	}
	return exitFailed
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
