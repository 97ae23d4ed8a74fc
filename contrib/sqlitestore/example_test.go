package sqlitestore_test

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/contrib/sqlitestore"
	"tripkit.example/tripkit/dedupe"
)

func Example() {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)

	db, err := sqlitestore.Open(filepath.Join(dir, "crawl.db"), sqlitestore.Config{})
	if err != nil {
		log.Panic(err)
	}
	defer db.Close()
	kit, _ := tripkit.New(tripkit.Config{
		Cache: cache.Config{Store: db.Cache()},
		Guard: dedupe.GuardConfig{Set: db.Set("shop")},
	})
	defer kit.Close()

	for range 2 {
		resp, err := kit.Client(nil).Get(server.URL)
		if fmt.Println("seen before:", errors.Is(err, dedupe.ErrSeen)); err == nil {
			resp.Body.Close()
		}
	}
	// Output:
	// seen before: false
	// seen before: true
}
