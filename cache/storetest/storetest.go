// Package storetest checks that a [cache.Store] keeps its contract.
package storetest

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"reflect"
	"sync"
	"testing"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/testkit"
)

// TestStore runs the contract of every store. open is called for each clause.
// It returns an empty Store that takes bodies of 4 MiB, and closes it in t.Cleanup.
func TestStore(t *testing.T, open func(t *testing.T) cache.Store) {
	for _, clause := range []struct {
		name  string
		check func(fixture)
	}{
		{"entries come back whole", entriesComeBackWhole},
		{"nothing shows before Commit", nothingShowsBeforeCommit},
		{"variants and scopes stay apart", variantsAndScopesStayApart},
		{"a replaced entry is gone", replacedEntryIsGone},
		{"Update keeps the body", updateKeepsTheBody},
		{"Invalidate reaches every scope", invalidateReachesEveryScope},
		{"List allows Delete", listAllowsDelete},
		{"a slow reader gets one version", slowReaderGetsOneVersion},
		{"screening hides no entry", screeningHidesNoEntry},
		{"readers and writers mix", readersAndWritersMix},
	} {
		t.Run(clause.name, func(t *testing.T) { clause.check(fixture{t, open(t)}) })
	}
}

// Entry returns an entry of undeclared size for a resource, scope and variant
// with the given names. The scope "" is the zero one.
func Entry(resource, scope, variant string, headerLines ...string) *cache.Entry {
	resp := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, ContentLength: -1}
	testkit.AddLines(resp.Header, headerLines...)
	e := cache.NewEntry(resp, time.Now(), time.Now())
	sum := sha256.Sum256([]byte(resource))
	e.Key, e.Variant = cache.Key{Resource: cache.Resource(sum[:]), Scope: digest(scope)}, digest(variant)
	e.URL = "http://127.0.0.1/" + resource
	return e
}

func digest(name string) cache.Digest {
	if name == "" {
		return cache.Digest{}
	}
	sum := sha256.Sum256([]byte(name))
	return cache.Digest(sum[:])
}

// Body returns size bytes that depend only on seed.
func Body(seed byte, size int) []byte {
	body := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(body)
	return body
}

// Put stores e with a body, and returns it with its Size.
func Put(t testing.TB, store cache.Store, e *cache.Entry, body []byte) *cache.Entry {
	t.Helper()
	w, err := store.Create(t.Context(), e)
	if err == nil {
		// In pieces, through a buffer that is used again, as a download would.
		if _, err = io.Copy(w, struct{ io.Reader }{bytes.NewReader(body)}); err == nil {
			err = w.Commit()
		} else {
			w.Abort()
		}
	}
	if err != nil {
		t.Errorf("storing %s: %v", e.URL, err)
	}
	return e.WithBody(int64(len(body)), nil)
}

// Read returns the body of e from offset on.
func Read(t testing.TB, store cache.Store, e *cache.Entry, offset int64) ([]byte, error) {
	body, err := store.OpenBody(t.Context(), e, offset)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

type fixture struct {
	*testing.T
	store cache.Store
}

func (f fixture) put(e *cache.Entry, body []byte) *cache.Entry { return Put(f, f.store, e, body) }

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) count(key cache.Key) int {
	f.Helper()
	variants, err := f.store.Lookup(f.Context(), key)
	f.must(err)
	return len(variants)
}

// expect checks that the store has want, with this body.
func (f fixture) expect(want *cache.Entry, body []byte) {
	f.Helper()
	variants, err := f.store.Lookup(f.Context(), want.Key)
	f.must(err)
	for _, got := range variants {
		if !got.SameBody(want) {
			continue
		}
		if got.URL != want.URL || got.Size != int64(len(body)) || !got.Received().Equal(want.Received()) ||
			!reflect.DeepEqual(got.Header(), want.Header()) || got.Body != nil && !bytes.Equal(got.Body, body) {
			f.Errorf("%s came back as %s, %d bytes, %v", want.URL, got.URL, got.Size, got.Header())
		}
		for _, offset := range []int{0, len(body) / 2, max(len(body)-1, 0)} {
			if read, err := Read(f, f.store, got, int64(offset)); err != nil || !bytes.Equal(read, body[offset:]) {
				f.Errorf("%s from offset %d: %d bytes, %v", want.URL, offset, len(read), err)
			}
		}
		return
	}
	f.Errorf("%s is missing", want.URL)
}

func entriesComeBackWhole(f fixture) {
	for i, size := range []int{0, 1, 1000, 64 << 10, 1 << 20, 1<<20 + 1, 3<<20 + 17} {
		e := Entry(fmt.Sprint(size), "", "", "Link: a", "Link: b", "X-Odd: \xff\x00é", "X-Empty:")
		if i%2 == 0 {
			e.Size = int64(size)
		}
		body := Body(byte(i), size)
		f.expect(f.put(e, body), body)
	}
}

func nothingShowsBeforeCommit(f fixture) {
	old := f.put(Entry("a", "", ""), []byte("old"))
	for _, e := range []*cache.Entry{Entry("a", "", ""), Entry("b", "", "")} {
		w, err := f.store.Create(f.Context(), e)
		f.must(err)
		_, err = w.Write(Body(1, 2<<20))
		f.must(err)
		f.expect(old, []byte("old"))
		w.Abort()
	}
	f.expect(old, []byte("old"))
	testkit.Equal(f, "entries after Abort", f.count(Entry("b", "", "").Key), 0)
}

func screeningHidesNoEntry(f fixture) {
	screener, ok := f.store.(cache.Screener)
	if !ok {
		return
	}
	ann, bob, twin := Entry("a", "ann", ""), Entry("a", "bob", ""), Entry("a", "", "")
	twin.Key.Resource[len(cache.Resource{})-1]++ // another URL with the same tag
	tag := ann.Key.Resource.Tag()
	for range 100 { // it may remember the answer
		screener.Unused(f.store)
		screener.Lacks(f.store, tag)
		f.count(ann.Key)
	}
	outer := struct{ cache.Screener }{screener}
	testkit.Equal(f, "Unused or Lacks, for a store that embeds it", screener.Unused(outer) || screener.Lacks(outer, tag), false)
	ann = f.put(ann, nil)
	testkit.Equal(f, "Unused after a Commit", screener.Unused(f.store), false)
	testkit.Equal(f, "Lacks after a Commit", screener.Lacks(f.store, tag), false)
	f.put(bob, nil)
	testkit.Equal(f, "Delete", f.store.Delete(f.Context(), ann), nil)
	testkit.Equal(f, "Lacks while another scope is left", screener.Lacks(f.store, tag), false)
	f.put(twin, nil)
	testkit.Equal(f, "Invalidate", f.store.Invalidate(f.Context(), ann.Key.Resource), nil)
	testkit.Equal(f, "Lacks while another resource has the tag", screener.Lacks(f.store, tag), false)
	testkit.Equal(f, "entries of that resource", f.count(twin.Key), 1)
}

func variantsAndScopesStayApart(f fixture) {
	stored := map[string]*cache.Entry{}
	for range 2 { // the second round replaces the first
		for _, scope := range []string{"", "ann", "bob"} {
			for _, variant := range []string{"", "de", "fr"} {
				stored[scope+"/"+variant] = f.put(Entry("a", scope, variant), []byte(scope+"/"+variant))
			}
		}
	}
	f.must(f.store.Delete(f.Context(), stored["ann/"]))
	testkit.Equal(f, "variants after Delete", f.count(stored["ann/"].Key), 2)
	delete(stored, "ann/")
	stored["ann/fr"] = f.put(Entry("a", "ann", "fr"), []byte("ann/fr"))
	for name, e := range stored {
		f.expect(e, []byte(name))
	}
	testkit.Equal(f, "variants of ann", f.count(stored["ann/fr"].Key), 2)
	testkit.Equal(f, "variants of bob", f.count(stored["bob/"].Key), 3)
	testkit.Equal(f, "variants of a stranger", f.count(Entry("a", "eve", "").Key), 0)
}

func replacedEntryIsGone(f fixture) {
	old := f.put(Entry("a", "", ""), Body(1, 2<<20))
	current := f.put(Entry("a", "", ""), Body(2, 2<<20))
	if err := f.store.Update(f.Context(), old); !errors.Is(err, cache.ErrGone) {
		f.Errorf("Update: got %v, want ErrGone", err)
	}
	// A store may keep the old body for a while, for those who are reading it.
	if body, err := Read(f, f.store, old, 0); !errors.Is(err, cache.ErrGone) && !bytes.Equal(body, Body(1, 2<<20)) {
		f.Errorf("OpenBody: got %d other bytes and %v, want ErrGone", len(body), err)
	}
	f.must(f.store.Delete(f.Context(), old))
	f.expect(current, Body(2, 2<<20))
}

func updateKeepsTheBody(f fixture) {
	for variant, size := range map[string]int{"small": 10, "large": 2 << 20} {
		e := f.put(Entry("a", "", variant, "X-Version: 1"), Body(1, size))
		for _, version := range []string{fmt.Sprintf("%09000d", 2), "3"} {
			update := Entry("a", "", variant, "X-Version: "+version).WithBody(e.Size, nil)
			update.BodyID = e.BodyID
			f.must(f.store.Update(f.Context(), update))
			f.expect(update, Body(1, size))
		}
	}
}

func invalidateReachesEveryScope(f fixture) {
	other := f.put(Entry("b", "ann", ""), []byte("b"))
	all := []*cache.Entry{Entry("a", "", ""), Entry("a", "", "de"), Entry("a", "ann", ""), Entry("a", "ann", "de")}
	for i, e := range all {
		all[i] = f.put(e, []byte("a"))
		f.expect(all[i], []byte("a"))
	}
	for range 2 {
		f.must(f.store.Invalidate(f.Context(), Entry("a", "", "").Key.Resource))
	}
	for _, e := range all {
		if err := f.store.Update(f.Context(), e); !errors.Is(err, cache.ErrGone) {
			f.Errorf("Update: got %v, want ErrGone", err)
		}
		testkit.Equal(f, "variants left", f.count(e.Key), 0)
	}
	f.expect(other, []byte("b"))
	f.expect(f.put(Entry("a", "", ""), []byte("new")), []byte("new"))
	testkit.Equal(f, "variants that came back", f.count(all[2].Key), 0)
}

func listAllowsDelete(f fixture) {
	const count = 600
	for i := range count {
		f.put(Entry(fmt.Sprint(i/4), []string{"", "ann"}[i%2], fmt.Sprint(i)), []byte("body"))
	}
	for _, want := range []int{count, 0} {
		listed := 0
		for e, err := range f.store.List(f.Context()) {
			if errors.Is(err, errors.ErrUnsupported) {
				return
			}
			f.must(err)
			testkit.Equal(f, "the listed size", e.Size, 4)
			f.must(f.store.Delete(f.Context(), e))
			listed++
		}
		testkit.Equal(f, "entries listed", listed, want)
	}
}

func slowReaderGetsOneVersion(f fixture) {
	want := Body(1, 3<<20)
	body, err := f.store.OpenBody(f.Context(), f.put(Entry("a", "", ""), want), 0)
	f.must(err)
	defer body.Close()
	got := make([]byte, 10)
	_, err = io.ReadFull(body, got)
	f.must(err)
	f.put(Entry("a", "", ""), Body(2, 3<<20))
	rest, err := io.ReadAll(body)
	if err != nil || !bytes.Equal(append(got, rest...), want) {
		f.Errorf("got %d bytes and %v, want all of the old body", len(got)+len(rest), err)
	}
}

func readersAndWritersMix(f fixture) {
	bodies := map[string][]byte{"0": Body(0, 100), "1": Body(1, 30<<10), "2": Body(2, 300<<10)}
	var group sync.WaitGroup
	for version, body := range bodies {
		group.Go(func() {
			for range 20 {
				e := f.put(Entry("a", "", "", "X-Version: "+version), body)
				variants, err := f.store.Lookup(f.Context(), e.Key)
				if err != nil || len(variants) != 1 {
					f.Errorf("got %d variants, %v", len(variants), err)
					return
				}
				got, err := Read(f, f.store, variants[0], 0)
				if !errors.Is(err, cache.ErrGone) && !bytes.Equal(got, bodies[variants[0].Header().Get("X-Version")]) {
					f.Errorf("a body of %d bytes does not belong to its metadata: %v", len(got), err)
				}
			}
		})
	}
	group.Wait()
}
