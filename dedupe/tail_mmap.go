//go:build linux || darwin

package dedupe

import (
	"os"
	"syscall"
)

func mapFile(file *os.File, offset int64, length int) ([]byte, error) {
	return syscall.Mmap(int(file.Fd()), offset, length, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
}

func unmapFile(mapped []byte) error { return syscall.Munmap(mapped) }
