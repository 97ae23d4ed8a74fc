package retry_test

import (
	"testing"
	"time"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
	"tripkit.example/tripkit/transport/transporttest"
)

func TestLayerContract(t *testing.T) {
	for name, timeout := range map[string]time.Duration{"default": 0, "timed attempts": time.Minute} {
		t.Run(name, func(t *testing.T) {
			transporttest.TestLayer(t, func(_ *testing.T, observer transport.Observer) transport.Layer {
				return testkit.Must(retry.New(retry.Config{BaseDelay: time.Millisecond, AttemptTimeout: timeout, Observer: observer}))
			})
		})
	}
}
