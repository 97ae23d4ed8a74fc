package pipeline

import "context"

// A Sink keeps items. It is safe for concurrent use, and is closed by whoever
// opened it.
type Sink[T any] interface {
	// Write returns nil only once all of records would survive a kill of the
	// process, because the request that they came from is then marked as done.
	// After an error, any of them may have been written.
	//
	// A kill between the write and the mark makes the same records come again. A
	// Sink that can should then replace the item that has the same Key.
	//
	// records may be empty, and may repeat a Key, in which case the last counts.
	// The Sink must not keep the slice.
	Write(ctx context.Context, records []Record[T]) error
}

// A Record is an item on its way into a [Sink].
type Record[T any] struct {
	// Key is the same whenever the same thing is scraped, such as its URL or its
	// product number. An item with the Key "" is like no other, and is always added.
	Key  string
	Item T
}

// SinkFunc makes a [Sink] of a function.
type SinkFunc[T any] func(ctx context.Context, records []Record[T]) error

// Write calls f.
func (f SinkFunc[T]) Write(ctx context.Context, records []Record[T]) error { return f(ctx, records) }
