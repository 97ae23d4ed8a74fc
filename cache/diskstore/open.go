package diskstore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"tripkit.example/tripkit/cache"
)

// openFile returns cache.ErrGone for a file that is missing.
func openFile(path string, flag int) (*os.File, error) {
	descriptor, err := openDescriptor(path, flag)
	if err != nil {
		return nil, err
	}
	return os.NewFile(descriptor, path), nil
}

// createFile also makes the folders, which someone may have cleared away.
func createFile(path string, flag int) (*os.File, error) {
	file, err := openFile(path, flag|os.O_CREATE)
	if !errors.Is(err, cache.ErrGone) {
		return file, err
	}
	if err := os.MkdirAll(filepath.Dir(path), folderPerm); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flag|os.O_CREATE, filePerm)
}

// openDescriptor avoids os.OpenFile, which would spend five more system calls on
// finding that a file cannot be polled.
func openDescriptor(path string, flag int) (uintptr, error) {
	descriptor, err := syscall.Open(path, flag|syscall.O_CLOEXEC|keepAccessTime, filePerm)
	if errors.Is(err, syscall.EPERM) { // only a file's owner may keep its access time
		descriptor, err = syscall.Open(path, flag|syscall.O_CLOEXEC, filePerm)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return 0, cache.ErrGone
	} else if err != nil {
		return 0, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return uintptr(descriptor), nil
}
