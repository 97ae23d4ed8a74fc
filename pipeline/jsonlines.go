package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
)

// JSONLines is a [Sink] that appends each item as one line of JSON. It has no use for
// keys, so an item that comes again is there twice.
type JSONLines[T any] struct {
	mu   sync.Mutex
	out  io.Writer // nil once closed
	file *os.File  // nil if out is not ours to close
	path string    // "" unless it is a regular file, which can be mended
	torn bool      // the last write stopped part way
}

// OpenJSONLines opens or creates a file to append to, for one process at a time. It
// removes a last line that a kill left unfinished. A file that ends in anything else
// than JSON or a line break is refused, and left as it is.
func OpenJSONLines[T any](path string) (*JSONLines[T], error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, fmt.Errorf("pipeline: %w", err)
	}
	sink := &JSONLines[T]{out: file, file: file}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		sink.path, err = path, mendFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("pipeline: %w", errors.Join(err, file.Close()))
	}
	return sink, nil
}

// NewJSONLines returns a sink that writes to out, such as standard output. out must keep
// nothing back in a buffer, and Close does not close it.
func NewJSONLines[T any](out io.Writer) *JSONLines[T] { return &JSONLines[T]{out: out} }

// Write implements [Sink], with one write for all records.
func (s *JSONLines[T]) Write(_ context.Context, records []Record[T]) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, record := range records {
		if err := encoder.Encode(record.Item); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.out == nil {
		return fs.ErrClosed
	}
	if s.torn {
		if err := s.mend(); err != nil {
			return err
		}
	}
	n, err := s.out.Write(lines.Bytes())
	s.torn = n > 0 && lines.Bytes()[n-1] != '\n'
	return err
}

// mend keeps a failed write from spoiling the next line too.
func (s *JSONLines[T]) mend() error {
	if s.path != "" {
		return mendFile(s.path)
	}
	_, err := io.WriteString(s.out, "\n")
	return err
}

// Close flushes a file to the disk and closes it. Later writes fail with [fs.ErrClosed].
func (s *JSONLines[T]) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	file := s.file
	if s.out, s.file = nil, nil; file == nil {
		return nil
	}
	if s.path != "" {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}
