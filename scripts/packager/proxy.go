package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

// A source is one module in a checkout.
type source struct {
	checkout string
	dir      string // with a final slash, or "" for the root
	tracked  []string
}

// publish adds a module to a folder that follows the GOPROXY protocol.
func publish(from source, proxy, version string) error {
	goMod, err := releasedGoMod(filepath.Join(from.checkout, from.dir, "go.mod"), version)
	if err != nil {
		return err
	}
	id := module.Version{Path: path.Join(rootModule, from.dir), Version: version}
	var archive bytes.Buffer
	if err := zip.Create(&archive, id, from.files(goMod)); err != nil {
		return err
	}
	dir := filepath.Join(proxy, id.Path, "@v")
	err = os.MkdirAll(dir, 0o755)
	for name, content := range map[string][]byte{
		version + ".zip":  archive.Bytes(),
		version + ".mod":  goMod,
		version + ".info": fmt.Appendf(nil, `{"Version":%q}`, version),
		"list":            []byte(version + "\n"),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	return err
}

// releasedGoMod drops the replace lines, which go install refuses, and requires
// our other modules at this version.
func releasedGoMod(name, version string) ([]byte, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	goMod, err := modfile.Parse(name, text, nil)
	if err != nil {
		return nil, err
	}
	for _, replace := range slices.Clone(goMod.Replace) {
		old := replace.Old
		err = errors.Join(err, goMod.DropReplace(old.Path, old.Version), goMod.AddRequire(old.Path, version))
	}
	if err != nil {
		return nil, err
	}
	goMod.Cleanup()
	return goMod.Format()
}

// files leaves it to package zip to pass over nested modules.
func (s source) files(goMod []byte) (files []zip.File) {
	for _, name := range s.tracked {
		inside, ok := strings.CutPrefix(name, s.dir)
		if ok && name != "go.work" || name == "LICENSE" {
			f := file{name: inside, onDisk: filepath.Join(s.checkout, name)}
			if inside == "go.mod" {
				f.content = goMod
			}
			files = append(files, f)
		}
	}
	return files
}

type file struct {
	name, onDisk string
	content      []byte // in place of what is on disk
}

func (f file) Path() string { return f.name }

func (f file) Lstat() (fs.FileInfo, error) {
	info, err := os.Lstat(f.onDisk)
	if err == nil && f.content != nil {
		info = resized{info, int64(len(f.content))}
	}
	return info, err
}

func (f file) Open() (io.ReadCloser, error) {
	if f.content != nil {
		return io.NopCloser(bytes.NewReader(f.content)), nil
	}
	return os.Open(f.onDisk)
}

type resized struct {
	fs.FileInfo
	size int64
}

func (r resized) Size() int64 { return r.size }
