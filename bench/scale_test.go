package main

import (
	"flag"
	"math/rand/v2"
	"runtime"
	"testing"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/internal/testkit"
)

// With -count, all the runs of one contender would come before those of the next.
var scaleRounds = flag.Int("scale-rounds", 1, "how many times BenchmarkAtScale runs each case")

func repeat(b *testing.B, name string, run func(*testing.B)) {
	for range *scaleRounds {
		b.Run(name, run)
	}
}

// hitInTurns keeps the runs of a round close in time, since the machine's speed drifts.
func hitInTurns(b *testing.B, count int, contenders ...contender) {
	turns := map[string]func(*testing.B){}
	for _, who := range contenders {
		turns[who.name] = randomHits(b, who, count)
	}
	for range *scaleRounds {
		race(b, 2, contenders, func(b *testing.B, who contender) { turns[who.name](b) })
	}
}

// randomHits returns a benchmark of hits on any of count small entries.
func randomHits(b *testing.B, who contender, count int) func(*testing.B) {
	o := newOrigin(1<<10, fresh)
	stack := who.wrap(b, o)
	random := rand.New(rand.NewPCG(1, 2)) // one for all rounds, or each would ask for the same few URLs
	return func(b *testing.B) {
		c := newCaller(b, stack, 1<<10)
		c.fetchItems(count) // stores them, or brings back files that the system has dropped from memory
		runtime.GC()
		for b.Loop() {
			c.fetchItem(random.IntN(count))
		}
		testkit.Equal(b, "bodies sent by the origin", o.sent.Load(), int64(count))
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
			us := ourCache(func(b *testing.B) cache.Store { return open(b, diskstore.Config{}) })
			b.Run("hit", func(b *testing.B) { hitInTurns(b, count, us, gregjonesDisk, gregjonesBare) })
			repeat(b, "open/"+ours, func(b *testing.B) {
				for b.Loop() {
					_ = testkit.Must(diskstore.Open(dir, diskstore.Config{})).Close()
				}
			})
			repeat(b, "list all/"+ours, func(b *testing.B) {
				layer := testkit.Must(cache.New(cache.Config{Store: open(b, diskstore.Config{})}))
				for b.Loop() {
					testkit.Equal(b, "entries", testkit.Must(layer.Stats(b.Context())).Entries, int64(count))
				}
			})
			n := count
			repeat(b, "store and evict/"+ours, func(b *testing.B) {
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
			hitInTurns(b, count, append([]contender{roomy}, inMemory[1:]...)...)
		})
	}
}
