// Package stack spares short-lived goroutines the cost of growing their stacks.
package stack

// Grow takes the stack that a request or a database call needs in one step. A new
// goroutine calls it first, while there is little to copy: growing deep in a call
// costs several microseconds each time.
func Grow() { touch(0) }

//go:noinline
func touch(i int) byte {
	var frame [12 << 10]byte
	return frame[i]
}
