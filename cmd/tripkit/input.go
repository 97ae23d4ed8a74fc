package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"tripkit.example/tripkit/internal/urllist"
)

// An input is the URLs of a run: the arguments, and then a list.
type input struct {
	arguments []string
	list      *os.File // or nil
}

// openInput reads standard input for the path "-", and if there is nothing else to read.
func openInput(opened *stores, arguments []string, path string) (input, error) {
	switch {
	case path == "" && len(arguments) > 0:
		return input{arguments: arguments}, nil
	case path == "" && isTerminal(os.Stdin):
		return input{}, usageError{errors.New("no URLs: name them, or a file of them, or pipe them in")}
	case path == "" || path == "-":
		return input{arguments, os.Stdin}, nil
	}
	path = atHome(path)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return input{}, usageError{fmt.Errorf("%s is a folder, not a list of URLs", path)}
	}
	list, err := os.Open(path)
	if _, err := opened.keep(list, err); err != nil {
		return input{}, usageError{err}
	}
	return input{arguments, list}, nil
}

func (in input) entries() iter.Seq2[urllist.Entry, error] {
	return func(yield func(urllist.Entry, error) bool) {
		for entry, err := range argumentEntries(in.arguments) {
			if !yield(entry, err) {
				return
			}
		}
		if in.list == nil {
			return
		}
		for entry, err := range urllist.Read(in.list) {
			if !yield(entry, in.named(err)) {
				return
			}
		}
	}
}

// until returns the list as a reader that ctx can interrupt, which standard input is not.
func (in input) until(ctx context.Context) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.Copy(writer, in.list)
		writer.CloseWithError(err)
	}()
	return reader
}

func (in input) named(err error) error {
	switch {
	case err == nil:
		return nil
	case in.list == os.Stdin:
		return fmt.Errorf("standard input: %w", err)
	}
	return fmt.Errorf("%s: %w", in.list.Name(), err)
}

func argumentEntries(arguments []string) iter.Seq2[urllist.Entry, error] {
	return func(yield func(urllist.Entry, error) bool) {
		for i, text := range arguments {
			u, err := urllist.Parse(text)
			if err != nil {
				err = &badArgument{i + 1, err}
			}
			if !yield(urllist.Entry{Text: text, URL: u}, err) {
				return
			}
		}
	}
}

// isBadURL reports whether the input goes on after err.
func isBadURL(err error) bool {
	_, inList := errors.AsType[*urllist.LineError](err)
	_, inArguments := errors.AsType[*badArgument](err)
	return inList || inArguments
}

// count reads the list a second time, and returns 0 for one that allows no such thing.
func (in input) count() (total int64) {
	total = int64(len(in.arguments))
	if in.list == nil {
		return total
	}
	info, err := in.list.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	for _, err := range urllist.Read(io.NewSectionReader(in.list, 0, info.Size())) {
		if err != nil && !isBadURL(err) {
			return 0
		}
		total++
	}
	return total
}
