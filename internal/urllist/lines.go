package urllist

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// A lineReader splits at LF, CRLF and CR. Unlike a bufio.Scanner it goes on after a
// line that is too long, and never gives the half line before a read error.
type lineReader struct {
	in      *bufio.Reader
	line    []byte
	afterCR bool
}

// next cuts a long line to one byte more than MaxLine.
func (r *lineReader) next() (string, error) {
	r.line = r.line[:0]
	for {
		if _, err := r.in.Peek(1); errors.Is(err, io.EOF) && len(r.line) > 0 {
			return string(r.line), nil
		} else if err != nil {
			return "", err
		}
		if r.takeBuffered() {
			return string(r.line), nil
		}
	}
}

// takeBuffered does not wait for input, so a line from a pipe is handled at once.
func (r *lineReader) takeBuffered() (lineEnded bool) {
	data, _ := r.in.Peek(r.in.Buffered())
	end := bytes.IndexAny(data, "\r\n")
	text, used := data, len(data)
	if end >= 0 {
		text, used = data[:end], end+1
	}
	r.line = append(r.line, text[:min(len(text), MaxLine+1-len(r.line))]...)
	restOfCRLF := r.afterCR && data[0] == '\n'
	r.afterCR = data[used-1] == '\r'
	_, _ = r.in.Discard(used) // cannot fail within the buffer
	return end >= 0 && !restOfCRLF
}
