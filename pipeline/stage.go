package pipeline

import (
	"context"
	"errors"
	"fmt"
)

// A Stage returns the item that goes on to the next. An error that matches [ErrDrop] drops
// the item, and its page still counts as done. Any other fails the whole page.
type Stage[T any] func(ctx context.Context, item T) (T, error)

// ErrDrop is what a [Stage] returns, or wraps, to drop an item for good.
var ErrDrop = errors.New("item dropped")

// Clean returns a Stage that replaces each item by what clean makes of it.
func Clean[T any](clean func(T) T) Stage[T] {
	return func(_ context.Context, item T) (T, error) { return clean(item), nil }
}

// Validate returns a Stage that drops the items for which check gives an error, with that
// error as the reason.
func Validate[T any](check func(T) error) Stage[T] {
	return func(_ context.Context, item T) (T, error) {
		if err := check(item); err != nil {
			return item, fmt.Errorf("%w: %w", ErrDrop, err)
		}
		return item, nil
	}
}

// DropIf returns a Stage that drops the items for which unwanted is true.
func DropIf[T any](unwanted func(T) bool) Stage[T] {
	return func(_ context.Context, item T) (T, error) {
		if unwanted(item) {
			return item, ErrDrop
		}
		return item, nil
	}
}
