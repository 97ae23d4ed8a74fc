//go:build unix

package diskstore

import (
	"io/fs"
	"syscall"
)

func isHardLinked(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && info.Sys().(*syscall.Stat_t).Nlink > 1
}
