package dedupe_test

import (
	"maps"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/dedupe/settest"
	"tripkit.example/tripkit/internal/testkit"
)

func TestMemorySetKeepsTheContract(t *testing.T) {
	settest.TestSet(t, func(*testing.T) dedupe.Set { return dedupe.NewMemorySet() })
}

func TestFileSetKeepsTheContract(t *testing.T) {
	settest.TestSet(t, func(t *testing.T) dedupe.Set { return openFile(t, seenPath(t)) })
}

func seenPath(t testing.TB) string { return filepath.Join(t.TempDir(), "seen") }

func openFile(t testing.TB, path string) *dedupe.FileSet {
	t.Helper()
	set, err := dedupe.OpenFile(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { set.Close() })
	return set
}

func TestASetAgreesWithAMapAsItGrowsAndExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		random, path, ends := rand.New(rand.NewPCG(3, 3)), seenPath(t), map[int]time.Time{}
		set := openFile(t, path)
		for step := 1; step <= 100_000; step++ {
			n := random.IntN(20_000)
			if marked := ends[n].After(time.Now()); has(t, set, n) != marked {
				t.Fatalf("step %d: the set disagrees that %d is marked: %v", step, n, marked)
			}
			if ttl := time.Duration(random.IntN(30)) * time.Second; ttl > 0 {
				mark(t, set, n, ttl)
				ends[n] = time.Now().Add(ttl)
			} else {
				testkit.Must(set.Forget(t.Context(), numbered(n)))
				delete(ends, n)
			}
			if step%1000 == 0 {
				time.Sleep(time.Second)
			}
			if step%30_000 == 0 {
				check(t, set.Close())
				set = openFile(t, path)
			}
		}
		maps.DeleteFunc(ends, func(_ int, end time.Time) bool { return !end.After(time.Now()) })
		testkit.Equal(t, "marks", count(t, set), len(ends))
	})
}
