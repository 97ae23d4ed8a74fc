package settest

import (
	"testing"
	"time"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
)

// A fixture has a method for each one of a Set, which also checks the result.
type fixture struct {
	*testing.T
	set dedupe.Set
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Error(err)
	}
}

func (f fixture) claim(what string, fp dedupe.Fingerprint, owner dedupe.Owner, want dedupe.Verdict) {
	f.Helper()
	got, err := f.set.Claim(f.Context(), fp, owner)
	f.ok(err)
	testkit.Equal(f, "Claim of "+what, got, want)
}

func (f fixture) release(fp dedupe.Fingerprint, owner dedupe.Owner) {
	f.Helper()
	f.ok(f.set.Release(f.Context(), fp, owner))
}

func (f fixture) mark(ttl time.Duration, fps ...dedupe.Fingerprint) {
	f.Helper()
	f.ok(f.set.Mark(f.Context(), fps, ttl))
}

func (f fixture) has(fp dedupe.Fingerprint, want bool) {
	f.Helper()
	got, err := f.set.Has(f.Context(), fp)
	f.ok(err)
	testkit.Equal(f, "Has", got, want)
}

func (f fixture) forget(fp dedupe.Fingerprint, want bool) {
	f.Helper()
	got, err := f.set.Forget(f.Context(), fp)
	f.ok(err)
	testkit.Equal(f, "Forget", got, want)
}

func (f fixture) count(want int64) {
	f.Helper()
	got, err := f.set.Count(f.Context())
	f.ok(err)
	testkit.Equal(f, "Count", got, want)
}
