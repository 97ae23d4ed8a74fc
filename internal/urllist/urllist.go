// Package urllist reads lists of URLs, one a line, as people save them.
package urllist

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/url"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxLine is the length in bytes of the longest line that is read.
const MaxLine = 64 << 10

// An Entry is one URL of a list.
type Entry struct {
	Line int    // counted from 1
	Text string // as written, less the spaces around it and any comment
	URL  *url.URL
}

// A LineError is a line that holds no usable URL. It does not quote the line,
// since the secrets in a malformed URL cannot be found.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

var errTooLong = errors.New("longer than 64 KiB")

// Read yields the URLs of a list as they arrive. The list is UTF-8, or UTF-16 with a
// byte order mark. Blank lines are skipped, and so is a comment, which begins with
// a # at the start of a line or after a space.
//
// After a *LineError the list goes on. Any other error is from list, and ends it.
func Read(list io.Reader) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		lines := lineReader{in: bufio.NewReader(transform.NewReader(list, unicode.BOMOverride(transform.Nop)))}
		for number := 1; ; number++ {
			line, err := lines.next()
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(Entry{}, fmt.Errorf("reading line %d: %w", number, err))
				}
				return
			}
			if entry, err := entryOf(number, line); (err != nil || entry.URL != nil) && !yield(entry, err) {
				return
			}
		}
	}
}

// entryOf gives an Entry with no URL for a line that is to be skipped.
func entryOf(number int, line string) (entry Entry, err error) {
	entry.Line = number
	if len(line) > MaxLine {
		err = errTooLong
	} else if entry.Text = strings.TrimFunc(withoutComment(line), isBlank); entry.Text != "" {
		entry.URL, err = Parse(entry.Text)
	}
	if err != nil {
		return Entry{Line: number}, &LineError{number, err}
	}
	return entry, nil
}

func withoutComment(line string) string {
	afterBlank := true
	for i, r := range line {
		if r == '#' && afterBlank {
			return line[:i]
		}
		afterBlank = isBlank(r)
	}
	return line
}
