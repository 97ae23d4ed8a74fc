package diskstore

import (
	"io/fs"
	"os"
)

// openBookkeeping is createFile for a file that is changed in place, and so must be this folder's alone.
func openBookkeeping(path string, flag int) (*os.File, error) {
	if err := removeIf(path, func(info fs.FileInfo) bool { return leadsOutside(info) || isHardLinked(info) }); err != nil {
		return nil, err
	}
	return createFile(path, flag)
}

func leadsOutside(info fs.FileInfo) bool { return info.Mode()&(fs.ModeSymlink|fs.ModeNamedPipe) != 0 }

func removeIf(path string, unwanted func(fs.FileInfo) bool) error {
	if info, err := os.Lstat(path); err != nil || !unwanted(info) {
		return nil //nolint:nilerr // whoever opens path meets the error again
	}
	if err := os.Remove(path); !os.IsNotExist(err) { // another process may have been first
		return err
	}
	return nil
}
