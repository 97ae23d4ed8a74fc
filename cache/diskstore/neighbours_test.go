package diskstore_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gofrs/flock"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/internal/testkit"
)

// spin is finer than a sleep.
func spin(length time.Duration) {
	for end := time.Now().Add(length); time.Now().Before(end); {
		continue
	}
}

func TestAnotherStoresDeleteBringsNoOldVariantBack(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	one, other := open(t, dir, diskstore.Config{}), open(t, dir, diskstore.Config{})
	outdates := []func(name string, old *cache.Entry) error{
		func(_ string, old *cache.Entry) error { return other.Invalidate(t.Context(), old.Key.Resource) },
		func(_ string, old *cache.Entry) error { return other.Delete(t.Context(), old) },
		func(name string, _ *cache.Entry) error {
			storetest.Put(t, other, storetest.Entry(name, "ann", "b"), []byte("new"))
			return nil
		},
		func(name string, _ *cache.Entry) error { // with no Lookup between, which would mend it
			newer := storetest.Entry(name, "ann", "b")
			return errors.Join(testkit.Must(other.Create(t.Context(), newer)).Commit(), other.Delete(t.Context(), newer))
		},
	}
	for round := range 1200 {
		name, lead := strconv.Itoa(round), time.Duration(random.IntN(400)-200)*time.Microsecond
		first := storetest.Put(t, one, storetest.Entry(name, "ann", "a"), []byte("a"))
		old := storetest.Put(t, one, storetest.Entry(name, "ann", "b"), []byte("old"))
		var deleting sync.WaitGroup
		deleting.Go(func() {
			spin(lead)
			testkit.Equal(t, "Delete", one.Delete(t.Context(), first), nil)
		})
		spin(-lead)
		err := outdates[round%len(outdates)](name, old)
		deleting.Wait()
		testkit.Equal(t, "error", err, nil)
		for _, e := range testkit.Must(other.Lookup(t.Context(), old.Key)) {
			if e.SameBody(old) {
				t.Fatalf("the old body is served in round %d", round)
			}
		}
	}
}

func TestASuspendedProcessIsWaitedForOnce(t *testing.T) {
	dir := t.TempDir()
	storetest.Put(t, open(t, dir, diskstore.Config{}), storetest.Entry("theirs", "", ""), nil)
	lock := flock.New(filepath.Join(dir, "tripkit", "v1", "lock"))
	testkit.Equal(t, "locking", lock.Lock(), nil)
	synctest.Test(t, func(t *testing.T) {
		store, start := open(t, dir, diskstore.Config{}), time.Now()
		commit := func() error { return testkit.Must(store.Create(t.Context(), storetest.Entry("ours", "", ""))).Commit() }
		for range 3 {
			testkit.Equal(t, "refused", commit() != nil, true)
		}
		testkit.Equal(t, "time waited", time.Since(start), 10*time.Second)
		lock.Close()
		testkit.Equal(t, "once it goes on", commit(), nil)
	})
}

// Two processes that write one variant at once can leave it in both of its places.
func TestDeletingAVariantDeletesTheTwinThatItReplaced(t *testing.T) {
	for _, newerIsFirst := range []bool{false, true} {
		dirs := []string{t.TempDir(), t.TempDir()}
		asFirst, asFurther := open(t, dirs[0], diskstore.Config{}), open(t, dirs[1], diskstore.Config{})
		storetest.Put(t, asFurther, storetest.Entry("p", "ann", "other"), nil)
		writers := []*diskstore.Store{asFirst, asFurther}
		if newerIsFirst {
			slices.Reverse(writers)
		}
		var newer *cache.Entry
		for _, s := range writers {
			time.Sleep(time.Millisecond)
			newer = storetest.Put(t, s, storetest.Entry("p", "ann", "twin"), nil)
		}
		storetest.Put(t, asFirst, storetest.Entry("p", "ann", "other"), nil)
		for _, path := range entryFiles(dirs[1]) {
			if strings.HasSuffix(filepath.Dir(path), ".v") {
				testkit.Equal(t, "moving the twin", os.Rename(path, dirs[0]+strings.TrimPrefix(path, dirs[1])), nil)
			}
		}
		testkit.Equal(t, "files", len(entryFiles(dirs[0])), 3)
		testkit.Equal(t, "Delete", asFirst.Delete(t.Context(), newer), nil)
		left := testkit.Must(asFirst.Lookup(t.Context(), newer.Key))
		testkit.Equal(t, "only the other variant is left", len(left) == 1 && left[0].Variant != newer.Variant, true)
	}
}
