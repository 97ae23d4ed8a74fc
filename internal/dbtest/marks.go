package dbtest

import (
	"testing"
	"time"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/dedupe/settest"
	"tripkit.example/tripkit/internal/testkit"
)

// Fingerprints returns count different ones, and the same for the same name.
func Fingerprints(name string, count int) []dedupe.Fingerprint {
	fps := make([]dedupe.Fingerprint, count)
	for i := range fps {
		fps[i] = settest.Fingerprint([]any{name, i})
	}
	return fps
}

// ExpiredMarksAreDeleted checks that an empty set sweeps as it marks. stored
// counts what the database holds.
func ExpiredMarksAreDeleted(t *testing.T, set dedupe.Set, stored func() int64) {
	Check(t, set.Mark(t.Context(), Fingerprints("brief", 500), time.Millisecond))
	time.Sleep(10 * time.Millisecond)
	for _, fp := range Fingerprints("lasting", 10) {
		Check(t, set.Mark(t.Context(), []dedupe.Fingerprint{fp}, time.Hour))
	}
	testkit.Equal(t, "marks in the database", stored(), 10)
}
