//go:build !unix

package diskstore

import "io/fs"

// isHardLinked cannot tell here.
func isHardLinked(fs.FileInfo) bool { return false }
