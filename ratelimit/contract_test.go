package ratelimit_test

import (
	"testing"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/ratelimit"
	"tripkit.example/tripkit/transport"
	"tripkit.example/tripkit/transport/transporttest"
)

func TestLayerContract(t *testing.T) {
	for name, config := range map[string]ratelimit.Config{
		"default":     {},
		"every limit": {Rate: 1000, MaxInFlight: 1, OverallRate: 1000},
	} {
		t.Run(name, func(t *testing.T) {
			transporttest.TestLayer(t, func(_ *testing.T, observer transport.Observer) transport.Layer {
				config.Observer = observer
				return testkit.Must(ratelimit.New(config))
			})
		})
	}
}
