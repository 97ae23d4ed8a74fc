package dedupe_test

import (
	"testing"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
	"tripkit.example/tripkit/transport/transporttest"
)

func TestCoalescerKeepsTheLayerContract(t *testing.T) {
	transporttest.TestLayer(t, func(_ *testing.T, observer transport.Observer) transport.Layer {
		return testkit.Must(dedupe.NewCoalescer(dedupe.CoalescerConfig{Observer: observer}))
	})
}

func TestGuardKeepsTheLayerContract(t *testing.T) {
	transporttest.TestLayer(t, func(t *testing.T, observer transport.Observer) transport.Layer {
		return testkit.Must(dedupe.NewGuard(dedupe.GuardConfig{Set: openFile(t, seenPath(t)), Observer: observer}))
	})
}
