package retry_test

import (
	"testing"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/retry"
)

// The layer's overhead is the difference between the two rows.
func BenchmarkFirstAttemptSucceeds(b *testing.B) {
	req, base := testkit.Get(b.Context(), "http://a.test/"), testkit.Instant()
	b.Run("bare", func(b *testing.B) { testkit.Drive(b, base, b.Loop, req) })
	b.Run("retry", func(b *testing.B) {
		testkit.Drive(b, testkit.Must(retry.New(retry.Config{})).Wrap(base), b.Loop, req)
	})
}
