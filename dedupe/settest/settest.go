// Package settest checks that a [dedupe.Set] keeps its contract.
package settest

import (
	"crypto/sha256"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
)

// TestSet runs the contract of every seen set. open is called for each clause. It
// returns an empty Set, and closes it in t.Cleanup.
//
// The clauses run in real time, as a server keeps its own. They take about two
// seconds and three leases, so give the Set a Lease of about a second, or none.
func TestSet(t *testing.T, open func(t *testing.T) dedupe.Set) {
	for _, clause := range []struct {
		name  string
		check func(fixture)
	}{
		{"a claim has one owner", claimHasOneOwner},
		{"a claim is not a mark", claimIsNotAMark},
		{"a mark replaces any claim", markReplacesAnyClaim},
		{"Forget frees one mark", forgetFreesOneMark},
		{"every byte counts", everyByteCounts},
		{"Mark takes a batch", markTakesABatch},
		{"one of many claimants wins", oneOfManyClaimantsWins},
		{"marks expire", marksExpire},
		{"a lease lasts while it is renewed", leaseLastsWhileRenewed},
	} {
		t.Run(clause.name, func(t *testing.T) { clause.check(fixture{t, open(t)}) })
	}
}

// Fingerprint returns a fingerprint that depends only on name.
func Fingerprint(name any) dedupe.Fingerprint {
	sum := sha256.Sum256(fmt.Append(nil, name))
	return dedupe.Fingerprint(sum[:])
}

var (
	page, other = Fingerprint("page"), Fingerprint("other")
	ann, bob    = dedupe.Owner(Fingerprint("ann")), dedupe.Owner(Fingerprint("bob"))
)

func claimHasOneOwner(f fixture) {
	f.claim("a free page", page, ann, dedupe.Granted)
	f.claim("a page that one holds", page, ann, dedupe.Granted)
	f.claim("another page", other, bob, dedupe.Granted)
	f.release(page, bob)
	f.claim("a page that another holds", page, bob, dedupe.Busy)
	f.release(page, ann)
	f.release(page, ann)
	f.claim("a released page", page, bob, dedupe.Granted)
}

func claimIsNotAMark(f fixture) {
	f.claim("a free page", page, ann, dedupe.Granted)
	f.has(page, false)
	f.count(0)
	f.forget(page, false)
	f.claim("a held page after Forget", page, bob, dedupe.Busy)
}

func markReplacesAnyClaim(f fixture) {
	f.claim("a free page", page, ann, dedupe.Granted)
	f.mark(0, page)
	f.release(page, ann)
	f.claim("a marked page, by its last owner", page, ann, dedupe.Done)
	f.claim("a marked page", page, bob, dedupe.Done)
	f.has(page, true)
	f.count(1)

	f.claim("a free page", other, ann, dedupe.Granted)
	f.mark(0, other)
	f.forget(other, true)
	f.claim("a page whose claim a mark replaced", other, bob, dedupe.Granted)
}

func forgetFreesOneMark(f fixture) {
	f.forget(page, false)
	f.mark(0, page, other)
	f.forget(page, true)
	f.forget(page, false)
	f.has(page, false)
	f.has(other, true)
	f.count(1)
	f.claim("a forgotten page", page, ann, dedupe.Granted)
}

func everyByteCounts(f fixture) {
	f.mark(0, dedupe.Fingerprint{})
	f.has(dedupe.Fingerprint{}, true)
	f.claim("a free page", page, dedupe.Owner{}, dedupe.Granted)
	for i := range len(page) {
		var differs [16]byte
		differs[i] = 0xff
		f.has(differs, false)
		f.claim("a held page", page, differs, dedupe.Busy)
		f.release(page, dedupe.Owner{})
		f.claim("a released page", page, dedupe.Owner{}, dedupe.Granted)
	}
}

func markTakesABatch(f fixture) {
	f.mark(0)
	f.mark(0, Fingerprint(1))
	f.claim("a free page", Fingerprint(2), ann, dedupe.Granted)
	batch := make([]dedupe.Fingerprint, dedupe.MaxBatch)
	for i := range batch {
		batch[i] = Fingerprint(i / 2)
	}
	f.mark(0, batch...)
	clear(batch)
	f.count(dedupe.MaxBatch / 2)
	for _, i := range []int{0, 1, 2, dedupe.MaxBatch/2 - 1} {
		f.has(Fingerprint(i), true)
	}
}

func oneOfManyClaimantsWins(f fixture) {
	const pages, workers = 40, 8
	var wins [pages]atomic.Int32
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for i := range pages {
				verdict, err := f.set.Claim(f.Context(), Fingerprint(i), dedupe.Owner(Fingerprint(worker)))
				f.ok(err)
				if verdict == dedupe.Granted {
					wins[i].Add(1)
					f.mark(0, Fingerprint(i))
				}
			}
		})
	}
	group.Wait()
	for i := range wins {
		testkit.Equal(f, fmt.Sprint("winners of page ", i), wins[i].Load(), 1)
	}
	f.count(pages)
}

func marksExpire(f fixture) {
	const ttl, slack = time.Second, time.Second + 100*time.Millisecond
	extended, shortened, lasting := Fingerprint("extended"), Fingerprint("shortened"), Fingerprint("lasting")
	f.mark(0, shortened)
	f.mark(time.Hour, lasting)
	f.mark(ttl, page, other, extended, shortened)
	f.has(page, true)
	f.mark(0, extended)
	time.Sleep(ttl + slack)
	f.has(page, false)
	f.forget(other, false)
	f.claim("an expired page", shortened, ann, dedupe.Granted)
	f.has(extended, true)
	f.has(lasting, true)
	f.count(2)
}

func leaseLastsWhileRenewed(f fixture) {
	lease := f.set.Lease()
	if lease == 0 {
		return // claimHasOneOwner has covered claims that do not run out
	}
	marked := Fingerprint("marked")
	for _, fp := range []dedupe.Fingerprint{page, other, marked} {
		f.claim("a free page", fp, ann, dedupe.Granted)
	}
	f.mark(0, marked)
	for range 6 {
		time.Sleep(lease / 4)
		f.claim("a page whose lease is renewed", page, bob, dedupe.Busy)
		f.claim("a renewal", page, ann, dedupe.Granted)
	}
	f.claim("a page whose lease ran out", other, bob, dedupe.Granted)
	f.release(other, ann)
	f.claim("a renewal that comes too late", other, ann, dedupe.Busy)
	f.has(marked, true)
	time.Sleep(lease + lease/4)
	f.claim("a page whose renewals stopped", page, bob, dedupe.Granted)
}
