// Package sqlitestore keeps a cache and seen sets in one SQLite file, which
// several processes on one machine can share. It needs no cgo.
package sqlitestore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/dbcache"
	"tripkit.example/tripkit/internal/outage"
)

// Config configures a [DB]. A zero field means the default.
type Config struct {
	// MaxBytes bounds the cache, which evicts the least recently used. Seen sets
	// neither count nor are evicted. The default is 1 GiB.
	MaxBytes int64
	// MaxBodyBytes is the largest body that is stored. The default is an eighth of MaxBytes.
	MaxBodyBytes int64
	// Lease is how long the claims of a dead process keep others away. The guard
	// renews those of a live one. The default is 30 seconds.
	Lease time.Duration
	// Timeout bounds each wait for another writer. The default is a second for
	// the cache, which then stores nothing until the lock is free, and 5 seconds
	// for opening and for seen sets.
	Timeout time.Duration
}

func (c Config) validate() error {
	switch {
	case c.MaxBytes < 0:
		return errors.New("sqlitestore: MaxBytes is negative")
	case c.MaxBodyBytes < 0:
		return errors.New("sqlitestore: MaxBodyBytes is negative")
	case c.Lease < 0:
		return errors.New("sqlitestore: Lease is negative")
	case c.Timeout < 0:
		return errors.New("sqlitestore: Timeout is negative")
	}
	return nil
}

// A DB holds one cache and any number of seen sets. It is safe for concurrent use.
type DB struct {
	session  *session
	endpoint *outage.Endpoint
	lease    time.Duration
	cache    cache.Store
	close    func() error
}

// New is [Open] for a modernc.org/sqlite database that the caller has opened, and
// closes after the DB. It adds tables whose names begin with "tripkit_", and
// leaves other tables, the journal mode and the file's permissions as they are.
func New(handle *sql.DB, config Config) (*DB, error) {
	if handle == nil {
		return nil, errors.New("sqlitestore: the handle is nil")
	}
	if err := config.validate(); err != nil {
		return nil, err
	}
	return newDB(handle, "sqlitestore", config, nil)
}

// newDB runs adopt, if given, on a handle that the DB then owns.
func newDB(handle *sql.DB, name string, config Config, adopt func(context.Context, *sql.DB) error) (*DB, error) {
	endpointWith := func(defaultTimeout time.Duration) *outage.Endpoint {
		// On a caller's handle, a commit may wait out that handle's own busy_timeout.
		return &outage.Endpoint{Name: name, Timeout: cmp.Or(config.Timeout, defaultTimeout), IgnoresContext: adopt == nil}
	}
	endpoint, cacheEndpoint := endpointWith(5*time.Second), endpointWith(time.Second)
	session, err := endpoint.Call(context.Background(), func(ctx context.Context) (s *session, err error) {
		err = whileBusy(ctx, func() (err error) {
			if adopt != nil {
				if err := adopt(ctx, handle); err != nil {
					return err
				}
			}
			s, err = newSession(ctx, handle)
			return err
		})
		return s, err
	})
	if err != nil {
		return nil, err
	}

	maxBytes := cmp.Or(config.MaxBytes, 1<<30)
	recency := &recency{session: session, endpoint: cacheEndpoint}
	backend := &backend{session: session, recency: recency, maxBytes: maxBytes}
	return &DB{
		session:  session,
		endpoint: endpoint,
		lease:    cmp.Or(config.Lease, 30*time.Second),
		cache:    dbcache.New(backend, cacheEndpoint, min(cmp.Or(config.MaxBodyBytes, maxBytes/8), maxBytes)),
		close: sync.OnceValue(func() error {
			recency.close()
			err := session.close()
			if adopt != nil {
				err = errors.Join(err, handle.Close())
			}
			return endpoint.Wrap(err)
		}),
	}, nil
}

// Cache returns the cache store, which lasts until Close.
func (db *DB) Cache() cache.Store { return db.cache }

// Close ends the cache and the seen sets. A second call does no harm.
func (db *DB) Close() error { return db.close() }
