package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/term"

	"tripkit.example/tripkit/internal/secret"
)

// A console is standard output and standard error. It keeps the lines of many
// goroutines and the progress bar from running into each other.
type console struct {
	mu       sync.Mutex
	out, err *os.File
	barWidth int // of the bar that is showing, or 0
}

func newConsole(out, err *os.File) *console { return &console{out: out, err: err} }

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// stdout and stderr escape control codes, so each write must be whole text.
func (c *console) stdout() io.Writer { return textWriter{c, c.out} }
func (c *console) stderr() io.Writer { return textWriter{c, c.err} }

func (c *console) note(format string, args ...any) { fmt.Fprintf(c.stderr(), format+"\n", args...) }
func (c *console) warn(err error)                  { c.note("tripkit: %v", secret.Error(err)) }

// print writes value as a line of JSON, or else text.
func (c *console) print(asJSON bool, value any, text string) error {
	if !asJSON {
		_, err := fmt.Fprintln(c.stdout(), text)
		return err
	}
	encoder := json.NewEncoder(c.stdout())
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// showBar replaces the bar, and "" removes it.
func (c *console) showBar(bar string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if columns, _, err := term.GetSize(int(c.err.Fd())); err == nil && columns > 0 {
		bar = bar[:min(len(bar), columns-1)] // a bar that wraps cannot be erased
	}
	c.drawBar(bar)
}

// drawBar erases with spaces, which every terminal understands.
func (c *console) drawBar(bar string) {
	if c.barWidth > 0 || bar != "" {
		fmt.Fprintf(c.err, "\r%-*s\r", c.barWidth, bar)
	}
	c.barWidth = len(bar)
}

type textWriter struct {
	console *console
	file    *os.File
}

func (w textWriter) Write(text []byte) (int, error) {
	c := w.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.barWidth > 0 && isTerminal(w.file) {
		c.drawBar("")
	}
	if _, err := w.file.WriteString(escapeControls(string(text))); err != nil {
		return 0, err
	}
	return len(text), nil
}

// isControl reports whether r could move the cursor, recolour or reorder a terminal's text.
func isControl(r rune) bool {
	return r != '\n' && r != '\t' && unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r)
}

// escapeControls uses the escapes of JSON, so a line of JSON keeps its meaning.
func escapeControls(text string) string {
	if text = strings.ToValidUTF8(text, string(unicode.ReplacementChar)); !strings.ContainsFunc(text, isControl) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if isControl(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
