//go:build !unix

package diskstore

import (
	"os"
	"time"
)

type glance struct{ *os.File }

func glanceAt(path string) (glance, error) {
	file, err := openFile(path, os.O_RDONLY)
	return glance{file}, err
}

func (g glance) stat() (size int64, modified time.Time, err error) {
	info, err := g.Stat()
	if err != nil {
		return 0, time.Time{}, err
	}
	return info.Size(), info.ModTime(), nil
}
