package diskstore

import (
	"math/bits"
	"sync"
)

// Buffers come in powers of two, plus room for the framing around such a body.
const bufferSlack = 4 << 10

var buffers [bits.UintSize]sync.Pool

// borrow returns a buffer of at least size bytes. Callers only ever get copies
// of what it holds.
func borrow(size int64) *[]byte {
	class := bits.Len(uint(max(size-bufferSlack, 1) - 1))
	if buffer, ok := buffers[class].Get().(*[]byte); ok {
		return buffer
	}
	return new(make([]byte, 1<<class+bufferSlack))
}

func giveBack(buffer *[]byte) { buffers[bits.Len(uint(len(*buffer)-bufferSlack-1))].Put(buffer) }
