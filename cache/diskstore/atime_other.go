//go:build !linux

package diskstore

const keepAccessTime = 0
