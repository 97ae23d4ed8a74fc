package transport

import (
	"context"
	"reflect"
)

// An Override is a per-request setting of a layer, carried in the context.
// Unlike a plain context value the coalescer can see it, and so never lets a
// request ride on another that has different settings.
//
// T is the key, so each setting needs a type of its own. The zero Override is ready to use.
type Override[T any] struct{}

type overridesKey struct{}

// overrides is a list, newest first.
type overrides struct {
	value any
	older *overrides
}

func overridesOf(ctx context.Context) *overrides {
	list, _ := ctx.Value(overridesKey{}).(*overrides)
	return list
}

// With returns a context that carries value.
func (Override[T]) With(ctx context.Context, value T) context.Context {
	return context.WithValue(ctx, overridesKey{}, &overrides{value, overridesOf(ctx)})
}

// From returns the value that ctx carries, if any.
func (Override[T]) From(ctx context.Context) (value T, ok bool) {
	for list := overridesOf(ctx); list != nil && !ok; list = list.older {
		value, ok = list.value.(T)
	}
	return value, ok
}

// HasOverrides reports whether ctx carries an override of any layer.
func HasOverrides(ctx context.Context) bool { return overridesOf(ctx) != nil }

// SameOverrides reports whether two contexts are known to carry equal overrides.
func SameOverrides(a, b context.Context) bool {
	x, y := overridesOf(a), overridesOf(b)
	return x == y || reflect.DeepEqual(x, y)
}
