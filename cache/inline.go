package cache

import (
	"bytes"
	"io"
	"slices"
)

// BufferWriter is for stores that keep a body in one piece. It returns a Writer
// that collects up to limit bytes and hands commit a copy of e with Size and Body set.
func BufferWriter(e *Entry, limit int64, commit func(*Entry) error) (Writer, error) {
	if e.Size > limit {
		return nil, ErrTooLarge
	}
	return &bufferWriter{entry: e, limit: limit, commit: commit, body: make([]byte, 0, max(e.Size, 0))}, nil
}

type bufferWriter struct {
	entry  *Entry
	limit  int64
	commit func(*Entry) error
	body   []byte
}

func (w *bufferWriter) Write(p []byte) (int, error) {
	if int64(len(w.body)+len(p)) > w.limit {
		return 0, ErrTooLarge
	}
	w.body = append(w.body, p...)
	return len(p), nil
}

func (w *bufferWriter) Commit() error {
	if cap(w.body) > len(w.body)+len(w.body)/8 {
		w.body = slices.Clone(w.body) // the slack would count against the store's limit
	}
	return w.commit(w.entry.WithBody(int64(len(w.body)), w.body))
}

func (w *bufferWriter) Abort() { w.body = nil }

// OpenInline is OpenBody for stores whose variants all have their Body set.
func OpenInline(variants []*Entry, e *Entry, offset int64) (io.ReadCloser, error) {
	i := slices.IndexFunc(variants, e.SameBody)
	if i < 0 {
		return nil, ErrGone
	}
	return io.NopCloser(bytes.NewReader(variants[i].Body[offset:])), nil
}

// An InlineEdit changes the variants of one Key, oldest first, in place. It is for
// stores that keep them together, each with its Body.
type InlineEdit func(variants []*Entry) ([]*Entry, error)

// PutInline is the edit for Commit.
func PutInline(e *Entry) InlineEdit {
	return func(variants []*Entry) ([]*Entry, error) {
		return append(slices.DeleteFunc(variants, func(old *Entry) bool { return old.Variant == e.Variant }), e), nil
	}
}

// UpdateInline is the edit for Update.
func UpdateInline(e *Entry) InlineEdit {
	return func(variants []*Entry) ([]*Entry, error) {
		i := slices.IndexFunc(variants, e.SameBody)
		if i < 0 {
			return nil, ErrGone
		}
		variants[i] = e.WithBody(variants[i].Size, variants[i].Body)
		return variants, nil
	}
}

// DeleteInline is the edit for Delete.
func DeleteInline(e *Entry) InlineEdit {
	return func(variants []*Entry) ([]*Entry, error) { return slices.DeleteFunc(variants, e.SameBody), nil }
}
