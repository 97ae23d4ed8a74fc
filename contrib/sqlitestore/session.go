package sqlitestore

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"tripkit.example/tripkit/cache"
)

// A session runs our statements on a handle, whatever its options.
type session struct {
	handle   *sql.DB
	prepared map[statement]*sql.Stmt
	// turn queues this process's writers, so that only one polls for SQLite's lock.
	turn chan struct{}
}

// newSession prepares every statement now, as a transaction cannot do so for
// others without a second connection, which the handle may not allow.
func newSession(ctx context.Context, handle *sql.DB) (*session, error) {
	if err := ensureSchema(ctx, handle); err != nil {
		return nil, err
	}
	s := &session{handle: handle, prepared: map[statement]*sql.Stmt{}, turn: make(chan struct{}, 1)}
	for _, text := range statements {
		prepared, err := handle.PrepareContext(ctx, string(text))
		if err != nil {
			return nil, errors.Join(err, s.close())
		}
		s.prepared[text] = prepared
	}
	return s, nil
}

func (s *session) close() (err error) {
	for _, prepared := range s.prepared {
		err = errors.Join(err, prepared.Close())
	}
	return err
}

// query returns what scan makes of each row.
func (s *session) query[T any](ctx context.Context, text statement, scan func(*sql.Rows) (T, error), args ...any) (all []T, err error) {
	err = whileBusy(ctx, func() error {
		rows, err := s.prepared[text].QueryContext(ctx, args...)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }() // Err reports its failure
		for all = nil; rows.Next(); {
			value, err := scan(rows)
			if err != nil {
				return err
			}
			all = append(all, value)
		}
		return rows.Err()
	})
	return all, err
}

func column[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}

// write runs change in a transaction, perhaps more than once. ctx bounds only the
// wait for the lock: work that was cut short would be cut short on every attempt.
func (s *session) write(ctx context.Context, change func(*transaction)) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return whileBusy(ctx, func() error {
		return transact(ctx, s.handle, func(inner *sql.Tx) error {
			tx := &transaction{session: s, inner: inner}
			if tx.execContext(ctx, takeLock, schemaVersion) > 0 {
				return cache.ErrNewerFormat
			}
			tx.now = time.Now().UnixMicro()
			change(tx)
			return tx.err
		})
	})
}

func transact(ctx context.Context, handle *sql.DB, change func(*sql.Tx) error) error {
	conn, err := handle.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }() // only returns it to the pool
	// With _txlock=immediate it is BEGIN that waits for the lock, so ctx must reach that far.
	untilBegun, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	detach := context.AfterFunc(ctx, cancel)
	tx, err := conn.BeginTx(untilBegun, nil)
	detach()
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // SQLite may have done so already
		return err
	}
	return tx.Commit()
}

// whileBusy repeats attempt until no other connection is in its way. SQLite's own
// handler backs off to 100 ms, which starves a process beside a busy writer.
func whileBusy(ctx context.Context, attempt func() error) error {
	for {
		err := attempt()
		if !hasCode(err, sqlite3.SQLITE_BUSY) {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		case <-time.After(rand.N(2 * time.Millisecond)):
		}
	}
}

func hasCode(err error, primary int) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == primary
}

// A transaction holds the write lock. After its first error it does nothing more,
// and rolls back.
type transaction struct {
	session *session
	inner   *sql.Tx
	now     int64 // in Unix microseconds, read once the lock was held
	err     error
}

// fail keeps err, unless there is an earlier one.
func (tx *transaction) fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// exec returns the number of rows changed.
func (tx *transaction) exec(text statement, args ...any) int64 {
	return tx.execContext(context.Background(), text, args...)
}

func (tx *transaction) execContext(ctx context.Context, text statement, args ...any) (changed int64) {
	if tx.err != nil {
		return 0
	}
	result, err := tx.inner.Stmt(tx.session.prepared[text]).ExecContext(ctx, args...)
	if err == nil {
		changed, err = result.RowsAffected()
	}
	tx.err = err
	return changed
}

// scan reads the first row into dest, and reports whether there was one.
func (tx *transaction) scan(text statement, args []any, dest ...any) bool {
	if tx.err != nil {
		return false
	}
	err := tx.inner.Stmt(tx.session.prepared[text]).QueryRow(args...).Scan(dest...)
	if !errors.Is(err, sql.ErrNoRows) {
		tx.err = err
	}
	return err == nil
}
