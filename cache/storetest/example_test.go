package storetest_test

import (
	"context"
	"fmt"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/storetest"
)

// Beside TestStore, the package makes entries for your own tests of a store.
func ExampleEntry() {
	store, _ := cache.NewMemoryStore(cache.MemoryConfig{})
	entry := storetest.Entry("/page", "ann", "english", "Cache-Control: max-age=60")

	writer, _ := store.Create(context.Background(), entry)
	writer.Write(storetest.Body(1, 100))
	fmt.Println(writer.Commit())

	variants, _ := store.Lookup(context.Background(), entry.Key)
	fmt.Println(variants[0].Size, variants[0].Header().Get("Cache-Control"))
	// Output:
	// <nil>
	// 100 max-age=60
}
