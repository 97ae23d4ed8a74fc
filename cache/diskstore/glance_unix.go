//go:build unix

package diskstore

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A glance is a file that one function opens, reads and closes. Making an os.File
// of it would add a tenth to a small hit.
type glance int

func glanceAt(path string) (glance, error) {
	descriptor, err := openDescriptor(path, os.O_RDONLY)
	return glance(descriptor), err
}

func (g glance) stat() (size int64, modified time.Time, err error) {
	var info unix.Stat_t
	err = unix.Fstat(int(g), &info)
	return info.Size, time.Unix(info.Mtim.Unix()), os.NewSyscallError("fstat", err)
}

func (g glance) ReadAt(into []byte, offset int64) (total int, err error) {
	for total < len(into) {
		n, err := unix.Pread(int(g), into[total:], offset+int64(total))
		switch {
		case err == unix.EINTR:
		case err != nil:
			return total, os.NewSyscallError("pread", err)
		case n == 0:
			return total, io.EOF
		default:
			total += n
		}
	}
	return total, nil
}

func (g glance) Close() error { return unix.Close(int(g)) }
