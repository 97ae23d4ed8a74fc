package settest_test

import (
	"context"
	"fmt"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/dedupe/settest"
)

// Beside TestSet, the package makes fingerprints for your own tests of a set.
func ExampleFingerprint() {
	ctx, set, page := context.Background(), dedupe.NewMemorySet(), settest.Fingerprint("a page")
	fmt.Println(set.Claim(ctx, page, dedupe.Owner{1}))
	fmt.Println(set.Claim(ctx, page, dedupe.Owner{2}))
	// Output:
	// granted <nil>
	// busy <nil>
}
