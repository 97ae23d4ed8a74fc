package diskstore_test

import (
	"testing"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/internal/testkit"
)

func open(t testing.TB, dir string, config diskstore.Config) *diskstore.Store {
	store := testkit.Must(diskstore.Open(dir, config))
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func TestContract(t *testing.T) {
	for name, config := range map[string]diskstore.Config{"default": {}, "no memory": {MemoryBytes: -1}} {
		t.Run(name, func(t *testing.T) {
			storetest.TestStore(t, func(t *testing.T) cache.Store { return open(t, t.TempDir(), config) })
		})
	}
}
