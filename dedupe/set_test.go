package dedupe_test

import (
	"path/filepath"
	"testing"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/dedupe/settest"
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
