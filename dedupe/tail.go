package dedupe

import (
	"os"
	"runtime/debug"
)

// tailSpan is how far a seen file is padded ahead of its last record.
const tailSpan = 64 << 10

// A tail is the end of a seen file, padded with zeros and mapped into memory. Bytes put
// there are the kernel's at once, so they survive a kill as written ones do, for a
// fraction of the cost of a system call.
type tail struct {
	start  int64
	mapped []byte
	failed bool // here or on this file system, so it is not tried again
}

// put reports false if data has to be written in the plain way, which also gives the
// better error. offset never falls while the tail is mapped.
func (t *tail) put(file *os.File, data []byte, offset int64) (done bool) {
	if t.failed || len(data) > tailSpan {
		return false
	}
	// A mapping faults if the disk fills after all, or if someone cuts the file.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if t.failed = recover() != nil || !done; t.failed {
			t.unmap()
		}
	}()
	if offset+int64(len(data)) > t.start+int64(len(t.mapped)) && t.moveTo(file, offset) != nil {
		return false
	}
	copy(t.mapped[offset-t.start:], data)
	return true
}

// moveTo writes the zeros, since a hole would have no space set aside for it.
func (t *tail) moveTo(file *os.File, offset int64) (err error) {
	t.unmap()
	if _, err := file.WriteAt(make([]byte, tailSpan), offset); err != nil {
		return err
	}
	t.start = offset - offset%int64(os.Getpagesize())
	t.mapped, err = mapFile(file, t.start, int(offset-t.start)+tailSpan)
	return err
}

func (t *tail) unmap() {
	if t.mapped != nil {
		_ = unmapFile(t.mapped) // fails only for what is not mapped
	}
	t.start, t.mapped = 0, nil
}
