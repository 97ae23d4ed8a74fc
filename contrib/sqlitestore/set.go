package sqlitestore

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"tripkit.example/tripkit/dedupe"
)

// A Set is a [dedupe.Set] in a [DB], and lasts until that is closed. The machine's
// clock times its leases and marks.
type Set struct {
	db  *DB
	job string
}

var _ dedupe.Set = (*Set)(nil)

// Set returns the seen set of a job, which may have any name. "" is "default".
func (db *DB) Set(job string) *Set { return &Set{db: db, job: cmp.Or(job, "default")} }

func (s *Set) write(ctx context.Context, change func(*transaction)) error {
	return s.db.endpoint.Do(ctx, func(ctx context.Context) error { return s.db.session.write(ctx, change) })
}

// Lease implements [dedupe.Set].
func (s *Set) Lease() time.Duration { return s.db.lease }

// Claim implements [dedupe.Set].
func (s *Set) Claim(ctx context.Context, fp dedupe.Fingerprint, owner dedupe.Owner) (dedupe.Verdict, error) {
	var verdict dedupe.Verdict
	err := s.write(ctx, func(tx *transaction) {
		switch {
		case tx.exec(upsertClaim, s.job, fp[:], tx.now, owner[:], tx.now+s.db.lease.Microseconds()) > 0:
			verdict = dedupe.Granted
		case tx.scan(selectMark, []any{s.job, fp[:], tx.now}, new(int)):
			verdict = dedupe.Done
		default:
			verdict = dedupe.Busy
		}
	})
	if err != nil {
		return 0, err
	}
	return verdict, nil
}

// Release implements [dedupe.Set].
func (s *Set) Release(ctx context.Context, fp dedupe.Fingerprint, owner dedupe.Owner) error {
	return s.write(ctx, func(tx *transaction) { tx.exec(deleteClaim, s.job, fp[:], owner[:]) })
}

// Mark implements [dedupe.Set].
func (s *Set) Mark(ctx context.Context, fps []dedupe.Fingerprint, ttl time.Duration) error {
	return s.write(ctx, func(tx *transaction) {
		expires := sql.NullInt64{Int64: tx.now + ttl.Microseconds(), Valid: ttl != 0}
		for i, fp := range fps {
			tx.exec(upsertMark, s.job, fp[:], expires)
			// A sweep takes up to 256 rows, so expired ones go faster than new ones come.
			if i%128 == 0 && tx.scan(selectExpired, []any{tx.now}, new(int)) {
				tx.exec(sweepExpired, tx.now)
			}
		}
	})
}

// Has implements [dedupe.Set].
func (s *Set) Has(ctx context.Context, fp dedupe.Fingerprint) (bool, error) {
	return s.db.endpoint.Call(ctx, func(ctx context.Context) (bool, error) {
		marks, err := s.db.session.query(ctx, selectMark, column[int], s.job, fp[:], time.Now().UnixMicro())
		return len(marks) > 0, err
	})
}

// Forget implements [dedupe.Set].
func (s *Set) Forget(ctx context.Context, fp dedupe.Fingerprint) (bool, error) {
	var deleted int64
	err := s.write(ctx, func(tx *transaction) { deleted = tx.exec(deleteMark, s.job, fp[:], tx.now) })
	return err == nil && deleted > 0, err
}

// Count implements [dedupe.Set]. It reads in pages, so that no set is too large for the timeout.
func (s *Set) Count(ctx context.Context) (total int64, err error) {
	type page struct {
		last  []byte // nil past the end
		marks int64
	}
	scan := func(rows *sql.Rows) (p page, err error) {
		err = rows.Scan(&p.last, &p.marks)
		return p, err
	}
	for after := []byte{}; after != nil; {
		pages, err := s.db.endpoint.Call(ctx, func(ctx context.Context) ([]page, error) {
			return s.db.session.query(ctx, countMarks, scan, s.job, after, time.Now().UnixMicro())
		})
		if err != nil {
			return 0, err
		}
		after, total = pages[0].last, total+pages[0].marks
	}
	return total, nil
}
