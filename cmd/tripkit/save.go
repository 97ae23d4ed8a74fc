package main

import (
	"cmp"
	"crypto/rand"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// A saver keeps bodies in one folder. Not even a link in it leads out.
type saver struct{ root *os.Root }

// A saveError is a failure of the disk, and not of the download.
type saveError struct{ error }

const partialPrefix = ".tripkit-partial-"

// openSaver returns nil for no folder.
func openSaver(dir string, opened *stores) (*saver, error) {
	if dir == "" {
		return nil, nil
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if _, err := opened.keep(root, err); err != nil {
		return nil, err
	}
	s := &saver{root}
	s.sweep()
	return s, nil
}

// sweep removes what killed runs left. A recent file may be another worker's.
func (s *saver) sweep() {
	partials, _ := fs.Glob(s.root.FS(), partialPrefix+"*") // the pattern is good
	for _, name := range partials {
		if info, err := s.root.Lstat(name); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = s.root.Remove(name) // another worker may have been first
		}
	}
}

// save returns the path of the file, which appears only if write succeeds.
func (s *saver) save(name string, write func(io.Writer) error) (string, error) {
	partial := partialPrefix + rand.Text()
	file, err := s.root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", &saveError{err}
	}
	if err = cmp.Or(write(savedFile{file}), asSaveError(file.Close())); err == nil {
		err = s.moveIntoPlace(partial, name)
	}
	if err != nil {
		_ = s.root.Remove(partial) // or else a later sweep will
		return "", err
	}
	return filepath.Join(s.root.Name(), name), nil
}

func (s *saver) moveIntoPlace(partial, name string) error {
	if err := s.root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return &saveError{err}
	}
	return asSaveError(s.root.Rename(partial, name))
}

type savedFile struct{ file *os.File }

func (f savedFile) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	return n, asSaveError(err)
}

func asSaveError(err error) error {
	if err == nil {
		return nil
	}
	return &saveError{err}
}

var (
	awkward   = regexp.MustCompile(`[^A-Za-z0-9._-]+`)
	extension = regexp.MustCompile(`\.[A-Za-z0-9]{1,8}$`)
	device    = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`) // on Windows
)

// fileName is HOST/PATH-ID.EXT. The id alone keeps URLs apart, on file systems that
// fold case too, so the rest can be cut down to what every system accepts.
func fileName(u *url.URL, id string) string {
	page, _, _ := strings.Cut(u.Path, ";") // a session id may follow
	ext := extension.FindString(path.Ext(page))
	return filepath.Join(slug(strings.ToLower(u.Host), "host"), slug(strings.TrimSuffix(page, ext), "index")+"-"+id+ext)
}

func slug(text, fallback string) string {
	const maxLength = 100
	text = awkward.ReplaceAllString(text, "_")
	text = strings.Trim(text[max(len(text)-maxLength, 0):], "._-")
	return device.ReplaceAllString(cmp.Or(text, fallback), "_$0")
}
