package main

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"tripkit.example/tripkit/internal/testkit"
)

// scaled shrinks a count under -short, which only checks that the benchmarks run.
func scaled(count int) int {
	if testing.Short() {
		return count / 100
	}
	return count
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func BenchmarkKitHit(b *testing.B) {
	for _, shape := range []struct {
		name  string
		apply func(c *caller, o *origin)
	}{
		{"a token and a cookie", func(c *caller, _ *origin) {
			testkit.AddLines(c.req.Header, "Authorization: Bearer "+strings.Repeat("t", 120), "Cookie: session="+strings.Repeat("c", 60))
		}},
		{"a URL of 4 KiB", func(c *caller, _ *origin) { c.req.URL.RawQuery = strings.Repeat("filter=some%20value&", 200) }},
		{"100 more fields each way", func(c *caller, o *origin) {
			for i := range 100 {
				c.req.Header.Set("X-Asked-"+strconv.Itoa(i), "an ordinary value")
				o.header.Set("X-Told-"+strconv.Itoa(i), "an ordinary value")
			}
		}},
		{"100 variants", func(c *caller, o *origin) {
			o.header.Set("Vary", "Accept-Encoding, X-Theme")
			o.header.Del("Etag")
			for i := range 100 {
				c.req.Header.Set("X-Theme", strconv.Itoa(i))
				c.fetch()
			}
		}},
	} {
		b.Run(shape.name, func(b *testing.B) {
			race(b, 2, wholeStacks, func(b *testing.B, who contender) {
				o := newOrigin(1<<10, fresh)
				c := newCaller(b, who.wrap(b, o), 1<<10)
				shape.apply(c, o)
				hitsOn(c, o)
			})
		})
	}
	b.Run("64 goroutines", func(b *testing.B) {
		race(b, 2, wholeStacks, func(b *testing.B, who contender) {
			o := newOrigin(1<<10, fresh)
			c := newCaller(b, who.wrap(b, o), 1<<10)
			c.fetchItems(100)
			defer warm(c, o)()
			c.crowdOf(64).time(b, func(c *caller, n int) { c.fetchItem(n % 100) })
		})
	})
}

func BenchmarkKitStore(b *testing.B) {
	small := func(b *testing.B, who contender) { stores(b, who, 1<<10) }
	b.Run("1 goroutine", func(b *testing.B) { race(b, 2, wholeStacks, small) })
	b.Run("Redis", func(b *testing.B) { race(b, 2, wholeStacksOnRedis, small) })
	b.Run("64 goroutines", func(b *testing.B) {
		race(b, 2, wholeStacks, func(b *testing.B, who contender) {
			newCaller(b, who.wrap(b, newOrigin(1<<10, fresh)), 1<<10).crowdOf(64).time(b, (*caller).fetchItem)
		})
	})
}

// BenchmarkMemoryKit times the zero Config, where no disk hides the cost of the layers.
func BenchmarkMemoryKit(b *testing.B) {
	for _, work := range []struct {
		name string
		run  func(*testing.B, contender, int)
	}{{"hit", hits}, {"store", stores}, {"304", revalidations}, {"no-store", passing(http.MethodGet)}, {"POST", passing(http.MethodPost)}} {
		b.Run(work.name, func(b *testing.B) {
			race(b, 2, wholeStacksInMemory, func(b *testing.B, who contender) { work.run(b, who, 1<<10) })
		})
	}
}

// passing sends requests whose answers cannot be stored.
func passing(method string) func(*testing.B, contender, int) {
	return func(b *testing.B, who contender, size int) {
		o := newOrigin(size, uncacheable)
		c, n := newCaller(b, who.wrap(b, o), size), 0
		for c.req.Method = method; b.Loop(); n++ {
			c.fetchItem(n)
		}
		testkit.Equal(b, "bodies sent by the origin", o.sent.Load(), int64(n))
	}
}
