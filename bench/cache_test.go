package main

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"tripkit.example/tripkit/internal/testkit"
)

func BenchmarkMemoryHit(b *testing.B)   { bySize(b, [3]float64{3, 2.5, 0.9}, inMemory, hits, copyFloor) }
func BenchmarkDiskHotHit(b *testing.B)  { bySize(b, [3]float64{3, 8, 3}, onDisk, hits, copyFloor) }
func BenchmarkDiskColdHit(b *testing.B) { bySize(b, [3]float64{2, 3, 3}, onDiskAlone, hits, readFloor) }
func BenchmarkDiskStore(b *testing.B)   { bySize(b, [3]float64{5, 3, 1.5}, onDisk, stores, writeFloor) }
func BenchmarkDisk304(b *testing.B)     { bySize(b, [3]float64{3, 4, 10}, onDisk, revalidations, nil) }
func BenchmarkKitHotHit(b *testing.B)   { bySize(b, [3]float64{2, 6, 3}, wholeStacks, hits, copyFloor) }

func BenchmarkMemoryStore(b *testing.B) { bySize(b, twice, inMemory, overwrites, nil) }
func BenchmarkRedisHit(b *testing.B)    { bySize(b, twice, inRedis, hits, redisFloor(false)) }
func BenchmarkRedisStore(b *testing.B)  { bySize(b, twice, inRedis, overwrites, redisFloor(true)) }
func BenchmarkSQLiteHit(b *testing.B)   { bySize(b, noPeer, inSQLite, hits, nil) }
func BenchmarkSQLiteStore(b *testing.B) { bySize(b, noPeer, inSQLite, stores, nil) }

var twice, noPeer = [3]float64{2, 2, 2}, [3]float64{}

// warm fetches often enough to fill every tier, and returns a check that the origin
// sends no body from then on.
func warm(c *caller, o *origin) (check func()) {
	for range 5 {
		c.fetch()
	}
	sent := o.sent.Load()
	return func() { testkit.Equal(c.b, "bodies sent by the origin", o.sent.Load(), sent) }
}

func hits(b *testing.B, who contender, size int) {
	o := newOrigin(size, fresh)
	hitsOn(newCaller(b, who.wrap(b, o), size), o)
}

func hitsOn(c *caller, o *origin) {
	defer warm(c, o)()
	confirmed := o.confirmed.Load()
	for c.b.Loop() {
		c.fetch()
	}
	testkit.Equal(c.b, "revalidations", o.confirmed.Load(), confirmed)
}

func revalidations(b *testing.B, who contender, size int) {
	o := newOrigin(size, mustAsk)
	c := newCaller(b, who.wrap(b, o), size)
	defer warm(c, o)()
	o.confirmed.Store(0)
	for b.Loop() {
		c.fetch()
	}
	testkit.Equal(b, "revalidations", o.confirmed.Load(), int64(b.N))
}

func stores(b *testing.B, who contender, size int) {
	o := newOrigin(size, fresh)
	c, n := newCaller(b, who.wrap(b, o), size), 0
	for b.Loop() {
		n++
		c.fetchItem(n)
	}
	c.fetchItem(n)
	testkit.Equal(b, "bodies sent by the origin", o.sent.Load(), int64(n))
}

// overwrites stores 32 URLs in turn, since the peers never evict and would fill the memory.
func overwrites(b *testing.B, who contender, size int) {
	o := newOrigin(size, fresh)
	c, n := newCaller(b, who.wrap(b, o), size), 0
	o.header.Del("Etag")
	c.req.Header.Set("Cache-Control", "no-cache")
	for b.Loop() {
		n++
		c.fetchItem(n % 32)
	}
	c.req.Header.Del("Cache-Control")
	c.fetch()
	testkit.Equal(b, "bodies sent by the origin", o.sent.Load(), int64(n))
}

// copyFloor copies a header and a body, as any hit must.
func copyFloor(b *testing.B, size int) {
	c := newCaller(b, newOrigin(size, fresh), size)
	for b.Loop() {
		c.fetch()
	}
}

func readFloor(b *testing.B, size int) {
	path, c := filepath.Join(b.TempDir(), "body"), newCaller(b, nil, size)
	_ = os.WriteFile(path, make([]byte, size), 0o600)
	for b.Loop() {
		file := testkit.Must(os.Open(path))
		c.read(file)
		file.Close()
	}
}

// writeFloor writes a new file and renames it, as any atomic store must.
func writeFloor(b *testing.B, size int) {
	dir, body, n := b.TempDir(), make([]byte, size), 0
	for b.Loop() {
		n++
		_ = os.WriteFile(dir+"/spool", body, 0o600)
		if err := os.Rename(dir+"/spool", dir+"/"+strconv.Itoa(n)); err != nil {
			b.Fatal(err)
		}
	}
}

// redisFloor makes the round trip of a lookup, and that of a store if asked to.
func redisFloor(stores bool) func(*testing.B, int) {
	return func(b *testing.B, size int) {
		client, body := redisClient(b), make([]byte, size)
		set := func() { testkit.Must(client.Set(b.Context(), "body", body, 0).Result()) }
		set()
		for b.Loop() {
			testkit.Must(client.Get(b.Context(), "body").Result())
			if stores {
				set()
			}
		}
	}
}
