package transporttest_test

import "testing"

func TestTheExamplesLayerKeepsTheContract(t *testing.T) { checkUserAgent(t) }
