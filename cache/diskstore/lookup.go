package diskstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"tripkit.example/tripkit/cache"
)

// Unused implements [cache.Screener]. The first write of any process makes the folder.
func (s *Store) Unused(store cache.Store) bool {
	if store != s || s.used.Load() {
		return false
	}
	if now := s.tier.now(); now >= instant(s.unusedUntil.Load()) {
		if _, err := os.Lstat(string(s.folder)); !errors.Is(err, fs.ErrNotExist) {
			s.used.Store(true)
			return false
		}
		s.unusedUntil.Store(int64(now + trustFor))
	}
	return true
}

// Lacks implements [cache.Screener].
func (s *Store) Lacks(store cache.Store, tag cache.Tag) bool {
	return store == s && s.censusOf(tag).excludes(s.folder, s.bell, tag, s.tier.now())
}

// Lookup implements [cache.Store].
func (s *Store) Lookup(_ context.Context, key cache.Key) ([]*cache.Entry, error) {
	now := s.tier.now()
	if variants := s.tier.current(key, now); variants != nil {
		return variants, nil
	}
	tag := key.Resource.Tag()
	if s.censusOf(tag).excludes(s.folder, s.bell, tag, now) { // for callers who do not ask Lacks
		return nil, nil
	}
	stripe := s.lock(key.Resource)
	defer stripe.Unlock()
	files, err := s.readVariants(key)
	if len(files) == 0 && err == nil {
		s.censusOf(tag).countMiss(s.folder, tag)
	}
	return s.tier.replace(key, files, now), err
}

func (s *Store) readVariants(key cache.Key) (files []entryFile, failures error) {
	add := func(path string, err error) bool {
		var found entryFile
		if err == nil {
			found, err = s.read(path, true)
		}
		if err == nil {
			files = append(files, found)
		} else if !errors.Is(err, cache.ErrGone) {
			failures = errors.Join(failures, err)
		}
		return true
	}
	first := s.folder.firstOf(key)
	if add(first, nil); len(files) > 0 && !files[0].sole {
		walk(first+variantsSuffix, add)
	}
	return s.withoutTwin(files), failures
}

// hasTwin reports whether one of the two places for the variant of e holds another body of it.
func (f folder) hasTwin(e *cache.Entry) bool {
	first := f.firstOf(e.Key)
	return slices.ContainsFunc([]string{first, furtherVariant(first, e.Variant)}, func(path string) bool {
		h, err := readHead(path)
		return err == nil && h.variant == e.Variant && h.bodyID != e.BodyID
	})
}

// withoutTwin removes the older copy of a variant that two processes placed at
// once, one as the first and one as a further variant.
func (s *Store) withoutTwin(files []entryFile) []entryFile {
	for i := 1; i < len(files); i++ {
		if files[i].entry.Variant == files[0].entry.Variant {
			if files[0].entry.Received().Before(files[i].entry.Received()) {
				i = 0
			}
			_, _ = s.folder.erase(files[i].path) // if it stays, the next lookup skips it too
			return slices.Delete(files, i, i+1)
		}
	}
	return files
}
