package tripkit_test

import (
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
	"tripkit.example/tripkit/transport/transporttest"
)

// The contract runs in real time.
var (
	quickRetry   = retry.Config{BaseDelay: time.Millisecond, MaxWait: 10 * time.Millisecond}
	quickLimiter = ratelimit.Config{MaxWait: 10 * time.Millisecond}
)

var layers = map[string]func(*testing.T, transport.Observer) transport.Layer{
	"guard": func(_ *testing.T, observer transport.Observer) transport.Layer {
		return testkit.Must(dedupe.NewGuard(dedupe.GuardConfig{Set: dedupe.NewMemorySet(), Observer: observer}))
	},
	"coalescer": func(_ *testing.T, observer transport.Observer) transport.Layer {
		return testkit.Must(dedupe.NewCoalescer(dedupe.CoalescerConfig{Observer: observer}))
	},
	"cache": func(t *testing.T, observer transport.Observer) transport.Layer {
		layer := testkit.Must(cache.New(cache.Config{Observer: observer}))
		t.Cleanup(func() { _ = layer.Close() })
		return layer
	},
	"retry": func(_ *testing.T, observer transport.Observer) transport.Layer {
		config := quickRetry
		config.Observer = observer
		return testkit.Must(retry.New(config))
	},
	"limiter": func(_ *testing.T, observer transport.Observer) transport.Layer {
		config := quickLimiter
		config.Observer = observer
		return testkit.Must(ratelimit.New(config))
	},
}

func orders(names []string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		if len(names) == 0 {
			yield(nil)
		}
		for i, last := range names {
			for order := range orders(slices.Concat(names[:i], names[i+1:])) {
				if !yield(append(order, last)) {
					return
				}
			}
		}
	}
}

func TestEveryOrderKeepsTheContract(t *testing.T) {
	for order := range orders(slices.Sorted(maps.Keys(layers))) {
		t.Run(strings.Join(order, ","), func(t *testing.T) {
			transporttest.TestLayer(t, func(t *testing.T, observer transport.Observer) transport.Layer {
				var chain []transport.Layer
				for _, name := range order {
					chain = append(chain, layers[name](t, observer))
				}
				return transport.LayerFunc(func(base http.RoundTripper) http.RoundTripper { return transport.Chain(base, chain...) })
			})
		})
	}
}

func TestTheKitKeepsTheContract(t *testing.T) {
	transporttest.TestLayer(t, func(t *testing.T, observer transport.Observer) transport.Layer {
		return newKit(t, tripkit.Config{CacheDir: t.TempDir(), Retry: quickRetry, RateLimit: quickLimiter, Observer: observer})
	})
}
