package dedupe

import (
	"context"
	"encoding/hex"
	"time"
)

// A Set remembers which requests are done, and which are being worked on. It
// knows nothing of HTTP, and is safe for concurrent use. Package settest has its
// contract.
//
// Each fingerprint is free, claimed by one owner, or marked. Every change of one
// fingerprint is atomic across all processes that share the Set. Leases and marks
// run out by the Set's own clock, and from then on count as free whether or not
// they have been deleted yet.
//
// A Set that cannot tell returns an error, never a guess. Mark and Release may get
// a context with no deadline, so a Set on a server bounds each call itself, and
// names the server in its errors, without the password.
type Set interface {
	// Claim returns [Done] if fp is marked, and [Busy] if another owner holds it.
	// Otherwise owner holds it for a whole Lease from now, and it returns
	// [Granted]. So an owner renews its lease by claiming again.
	Claim(ctx context.Context, fp Fingerprint, owner Owner) (Verdict, error)

	// Lease returns how long a claim lasts, and always the same. Zero means until
	// it is released, which suits a Set whose claims end with their process.
	Lease() time.Duration

	// Release frees fp if owner holds it. It leaves a mark, or the claim of
	// another owner, as it is, and that is not an error.
	Release(ctx context.Context, fp Fingerprint, owner Owner) error

	// Mark records each of fps as done, in place of any mark and of anyone's
	// claim. The marks expire after ttl, or at most a second later, and never if
	// ttl is zero. Once Mark returns nil they survive a kill of the process;
	// after an error, any of them may have been made.
	//
	// fps may be empty, may hold repeats, and has at most [MaxBatch] members.
	// The Set must not keep the slice.
	Mark(ctx context.Context, fps []Fingerprint, ttl time.Duration) error

	// Has reports whether fp is marked. A claim is not a mark.
	Has(ctx context.Context, fp Fingerprint) (bool, error)

	// Forget removes the mark of fp, and reports whether there was one. It leaves
	// a claim as it is.
	Forget(ctx context.Context, fp Fingerprint) (bool, error)

	// Count returns the number of marks. It may have to read all of them.
	Count(ctx context.Context) (int64, error)
}

// MaxBatch is the most fingerprints that one call of [Set.Mark] is given.
const MaxBatch = 4096

// A Fingerprint is the hash by which a [Set] knows a request. Its bits are evenly
// spread, and no value is reserved.
type Fingerprint [16]byte

// String returns 32 hexadecimal digits.
func (f Fingerprint) String() string { return hex.EncodeToString(f[:]) }

// An Owner is a random token that is made for one request, so that no two
// requests have the same, in any process.
type Owner [16]byte

// String returns 32 hexadecimal digits.
func (o Owner) String() string { return hex.EncodeToString(o[:]) }

// A Verdict is the answer to a claim. The zero Verdict goes with an error.
type Verdict uint8

// The answers to a claim.
const (
	Granted Verdict = iota + 1 // the claimant holds it
	Busy                       // another owner holds it
	Done                       // it is marked
)

// String returns the name of v in lower case.
func (v Verdict) String() string {
	switch v {
	case Granted:
		return "granted"
	case Busy:
		return "busy"
	case Done:
		return "done"
	}
	return "no verdict"
}
