package main

import (
	"math/rand/v2"
	"sync"
	"testing"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/internal/testkit"
)

// fill stores count small entries, and returns a benchmark of hits on any of them.
func fill(b *testing.B, who contender, count int) func(*testing.B) {
	o := newOrigin(1<<10, fresh)
	c := newCaller(b, who.wrap(b, o), 1<<10)
	for n := range count {
		c.fetchItem(n)
	}
	random := rand.New(rand.NewPCG(1, 2)) // one for all rounds, or each would ask for the same few URLs
	return func(b *testing.B) {
		c := newCaller(b, c.stack, c.size)
		for b.Loop() {
			c.fetchItem(random.IntN(count))
		}
		testkit.Equal(b, "bodies sent by the origin", o.sent.Load(), int64(count))
		aimFor(b, 2)
	}
}

func BenchmarkAtScale(b *testing.B) {
	b.Run("disk", diskAtScale)
	b.Run("memory", memoryAtScale)
}

func diskAtScale(b *testing.B) {
	for _, count := range []int{scaled(1000), scaled(200_000)} {
		b.Run(plural(count, "URL"), func(b *testing.B) {
			dir := b.TempDir()
			open := func(b *testing.B, config diskstore.Config) *diskstore.Store {
				return closing(b, testkit.Must(diskstore.Open(dir, config)))
			}
			b.Run("hit", func(b *testing.B) {
				b.Run(ours, fill(b, ourCache(func(b *testing.B) cache.Store { return open(b, diskstore.Config{}) }), count))
				for _, peer := range []contender{gregjonesDisk, gregjonesBare} {
					filled := sync.OnceValue(func() func(*testing.B) { return fill(b, peer, count) }) // only if it is to run
					b.Run(peer.name, func(b *testing.B) { filled()(b) })
				}
			})
			b.Run("open/"+ours, func(b *testing.B) {
				for b.Loop() {
					_ = testkit.Must(diskstore.Open(dir, diskstore.Config{})).Close()
				}
			})
			b.Run("list all/"+ours, func(b *testing.B) {
				layer := testkit.Must(cache.New(cache.Config{Store: open(b, diskstore.Config{})}))
				for b.Loop() {
					testkit.Equal(b, "entries", testkit.Must(layer.Stats(b.Context())).Entries, int64(count))
				}
			})
			n := count
			b.Run("store and evict/"+ours, func(b *testing.B) {
				full := ourCache(func(b *testing.B) cache.Store { return open(b, diskstore.Config{MaxBytes: int64(count) * 4096}) })
				c := newCaller(b, full.wrap(b, newOrigin(1<<10, fresh)), 1<<10)
				// A third of the entries go between two scans, so each batch pays for one.
				batch := count / 3
				for b.Loop() {
					for range batch {
						n++
						c.fetchItem(n)
					}
				}
				b.ReportMetric(float64(batch), "steps")
			})
		})
	}
}

func memoryAtScale(b *testing.B) {
	roomy := ourCache(func(*testing.B) cache.Store {
		return testkit.Must(cache.NewMemoryStore(cache.MemoryConfig{MaxBytes: 1 << 30}))
	})
	for _, count := range []int{scaled(1000), scaled(200_000)} {
		b.Run(plural(count, "URL")+"/hit", func(b *testing.B) {
			for _, who := range append([]contender{roomy}, inMemory[1:]...) {
				b.Run(who.name, fill(b, who, count))
			}
		})
	}
}
