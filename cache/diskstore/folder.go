package diskstore

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/peterbourgon/diskv/v3"

	"tripkit.example/tripkit/cache"
)

// A folder is the root of this layout, in which the common case takes one file
// and no listing:
//
//	S/RESOURCE                  the first variant for anonymous requests
//	S/RESOURCE.d/SCOPE          the first variant for another scope
//	either of those.v/VARIANT   further variants
//	tmp/BODYID                  an entry being written that is large, or replaces another
//	usage, lock                 see budget
//	bell                        see bell
//
// Names are in hex, and S is the first digit of RESOURCE. Nothing else is ever touched.
// When a first variant goes, a further one takes its place, so a miss costs one
// system call. Its head says if it is the sole one, so most hits list nothing.
type folder string

const (
	formatVersion = 1

	scopesSuffix   = ".d"
	variantsSuffix = ".v"
	hexDigits      = "0123456789abcdef"
	separator      = string(filepath.Separator)

	filePerm   = 0o600
	folderPerm = 0o700

	// orphanAge is how long an unfinished file must lie still to be taken for a dead process's.
	orphanAge = 10 * time.Minute
)

func folderIn(dir string) (folder, error) {
	parent := filepath.Join(dir, "tripkit")
	formats, err := os.ReadDir(parent)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("diskstore: %w", err)
	}
	for _, format := range formats {
		number, named := strings.CutPrefix(format.Name(), "v")
		if version, _ := strconv.Atoi(number); named && version > formatVersion {
			return "", fmt.Errorf("diskstore: %s has format %d: %w", dir, version, cache.ErrNewerFormat)
		}
	}
	return folder(filepath.Join(parent, "v"+strconv.Itoa(formatVersion))), nil
}

func (f folder) join(name string) string { return string(f) + separator + name }

func shardNumber(tag cache.Tag) byte { return byte(tag >> 28) }

func (f folder) shardOf(tag cache.Tag) string {
	return f.join(string(hexDigits[shardNumber(tag)]))
}

// firstOf returns the path of the first variant of key.
func (f folder) firstOf(key cache.Key) string {
	var space [256]byte
	path := append(append(space[:0], f...), filepath.Separator, hexDigits[shardNumber(key.Resource.Tag())], filepath.Separator)
	path = hex.AppendEncode(path, key.Resource[:])
	if key.Scope != (cache.Digest{}) {
		path = hex.AppendEncode(append(path, scopesSuffix+separator...), key.Scope[:])
	}
	return string(path)
}

func furtherVariant(first string, variant cache.Digest) string {
	return first + variantsSuffix + separator + variant.String()
}

// keyOf reverses firstOf and furtherVariant.
func (f folder) keyOf(path string) (key cache.Key) {
	resource, rest, _ := strings.Cut(path[len(f)+len("/S/"):], ".")
	_, _ = hex.Decode(key.Resource[:], []byte(resource))
	if scope, scoped := strings.CutPrefix(rest, "d"+separator); scoped {
		_, _ = hex.Decode(key.Scope[:], []byte(scope[:min(len(scope), 2*len(key.Scope))]))
	}
	return key
}

func isOurName(name string) bool {
	return (len(name) == 2*len(cache.Resource{}) || len(name) == 2*len(cache.Digest{})) && strings.Trim(name, hexDigits) == ""
}

// files yields the paths of all entries.
func (f folder) files() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, shard := range hexDigits {
			if !walk(f.join(string(shard)), yield) {
				return
			}
		}
	}
}

// filesOf yields the paths that may hold an entry of resource.
func (f folder) filesOf(resource cache.Resource) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		first := f.firstOf(cache.Key{Resource: resource})
		_ = walk(first+variantsSuffix, yield) && yield(first, nil) && walk(first+scopesSuffix, yield)
	}
}

// walk takes a folder that is missing for an empty one, as another process may
// remove it at any time. It goes backwards, so that further variants come before
// the first, and erasing moves none of them out of its way.
func walk(dir string, yield func(string, error) bool) bool {
	children, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return yield("", err)
	}
	for _, child := range slices.Backward(children) {
		name, more := child.Name(), true
		switch suffix := filepath.Ext(name); {
		case !isOurName(strings.TrimSuffix(name, suffix)):
		case child.Type()&^fs.ModeSymlink == 0 && suffix == "": // a lookup reads through a link
			more = yield(dir+separator+name, nil)
		case child.IsDir() && (suffix == scopesSuffix || suffix == variantsSuffix):
			more = walk(dir+separator+name, yield)
		}
		if !more {
			return false
		}
	}
	return true
}

// place moves a finished file to path. Its diskv is flat and has no memory cache, since
// diskv's own pruning and caching are unsafe beside other writers.
func place(from, path string) (err error) {
	dir, name := filepath.Split(path)
	shelf := diskv.New(diskv.Options{BasePath: dir, FilePerm: filePerm, PathPerm: folderPerm})
	for range 3 {
		err = shelf.Import(from, name, true)
		if errors.Is(err, fs.ErrExist) { // Windows does not replace
			_ = shelf.Erase(name)
		} else if err == nil {
			break
		} // Otherwise another process may just have removed the empty folder.
	}
	return err
}

// disclose makes a first variant show that there are further ones, if there are. It
// follows every move, so of two processes that race, one sees what the other placed.
// If it fails, the further ones are misses.
func disclose(first string) {
	if _, err := os.Lstat(first + variantsSuffix); err != nil {
		return
	}
	file, h, err := openHead(first, os.O_RDWR)
	if err != nil {
		return
	}
	defer file.Close()
	if h.sole {
		h.sole = false
		_, _ = file.WriteAt(h.appendHead(nil), 0)
	}
}

// erase removes the file at path, if any, and the folders that this empties.
// It returns the space freed.
func (f folder) erase(path string) (int64, error) {
	info, err := os.Lstat(path)
	var vacated string
	if err == nil {
		if vacated = promoteOver(path); vacated == path {
			err = os.Remove(path) // diskv would leave a link whose target is gone
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	for dir := filepath.Dir(vacated); len(dir) > len(f)+len("/S") && os.Remove(dir) == nil; {
		dir = filepath.Dir(dir)
	}
	return f.spaceFor(vacated, info.Size()), nil
}

// promoteOver moves a further variant over a first one, and returns where it was, or path if none moved.
// Were the place empty for a moment, an invalidation could miss the one that moves, and that one
// could land on its own replacement.
func promoteOver(path string) (vacated string) {
	vacated = path
	if !strings.HasSuffix(filepath.Dir(path), variantsSuffix) {
		walk(path+variantsSuffix, func(further string, err error) bool {
			if err == nil && place(further, path) == nil {
				vacated = further
				disclose(path)
			}
			return vacated == path
		})
	}
	return vacated
}

// spaceFor is what a file counts against the budget. It pays for each folder
// below the shard as if it were alone there.
func (f folder) spaceFor(path string, size int64) int64 {
	const block = 4096
	folders := strings.Count(path[len(f)+len("/S/"):], separator)
	return (size+block-1)/block*block + int64(folders)*block
}

func (f folder) sweepOrphans() {
	dir := f.join("tmp")
	if removeIf(dir, leadsOutside) != nil {
		return
	}
	spools, _ := os.ReadDir(dir) // whatever is missed now goes next time
	for _, spool := range spools {
		if info, err := spool.Info(); err == nil && isOurName(spool.Name()) && time.Since(info.ModTime()) > orphanAge {
			_ = os.Remove(dir + separator + spool.Name())
		}
	}
}
