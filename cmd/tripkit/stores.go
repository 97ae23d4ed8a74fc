package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/contrib/mongostore"
	"tripkit.example/tripkit/contrib/redisstore"
	"tripkit.example/tripkit/contrib/sqlitestore"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/ratelimit"
)

const (
	// cacheMemory is small, since a list seldom asks for a page twice.
	cacheMemory = 4 << 20
	// serverTimeout bounds the calls that we make of a driver ourselves.
	serverTimeout = 5 * time.Second
)

// stores opens what a command needs, and closes it when the command is over.
type stores struct {
	cacheSize int64
	lease     time.Duration

	closers []func() error
	sqlite  map[string]*sqlitestore.DB // one for each file, or its writers would compete
}

func newStores() *stores { return &stores{sqlite: map[string]*sqlitestore.DB{}} }

func (s *stores) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// keep has what a constructor returned closed at the end.
func (s *stores) keep[T io.Closer](opened T, err error) (T, error) {
	if err == nil {
		s.closers = append(s.closers, opened.Close)
	}
	return opened, err
}

func (s *stores) cache(p place) (cache.Store, error) {
	switch p.kind {
	case inSQLite:
		db, err := s.openSQLite(p)
		if err != nil {
			return nil, err
		}
		return db.Cache(), nil
	case inRedis:
		client, err := s.openRedis(p)
		if err != nil {
			return nil, err
		}
		return redisstore.NewCache(client, redisstore.CacheConfig{})
	}
	disk, err := diskstore.Open(p.address, diskstore.Config{MaxBytes: s.cacheSize, MemoryBytes: cacheMemory})
	return s.keep(disk, err)
}

func (s *stores) seen(p place, job string) (dedupe.Set, error) {
	switch p.kind {
	case inSQLite:
		db, err := s.openSQLite(p)
		if err != nil {
			return nil, err
		}
		return db.Set(job), nil
	case inRedis:
		client, err := s.openRedis(p)
		if err != nil {
			return nil, err
		}
		return redisstore.NewSet(client, redisstore.SetConfig{Job: job, Lease: s.lease})
	case inMongo:
		db, err := s.openMongo(p)
		if err != nil {
			return nil, err
		}
		return mongostore.NewSet(db, mongostore.SetConfig{Job: job, Lease: s.lease})
	}
	if job != defaultJob {
		return nil, errOneJobInAFile
	}
	file, err := dedupe.OpenFile(p.address)
	return s.keep(file, err)
}

const defaultJob = "default"

var errOneJobInAFile = usageError{errors.New("a seen file holds one job, so give --seen another file in place of --job")}

func (s *stores) limiter(p place) (ratelimit.Shared, error) {
	client, err := s.openRedis(p)
	if err != nil {
		return nil, err
	}
	return redisstore.NewLimiter(client, redisstore.LimiterConfig{})
}

func (s *stores) openSQLite(p place) (*sqlitestore.DB, error) {
	if db := s.sqlite[p.address]; db != nil {
		return db, nil
	}
	db, err := sqlitestore.Open(p.address, sqlitestore.Config{MaxBytes: s.cacheSize, Lease: s.lease})
	s.sqlite[p.address] = db
	return s.keep(db, err)
}

// openRedis takes a URL with addr parameters for the nodes of a Cluster.
func (s *stores) openRedis(p place) (redis.UniversalClient, error) {
	logging.Disable() // the stores report each failure themselves
	if _, query, _ := strings.Cut(p.address, "?"); strings.Contains("&"+query, "&addr=") {
		config, err := redis.ParseClusterURL(p.address)
		if err != nil {
			return nil, p.malformed()
		}
		config.ContextTimeoutEnabled = true
		return s.keep(redis.NewClusterClient(config), nil)
	}
	config, err := redis.ParseURL(p.address)
	if err != nil {
		return nil, p.malformed()
	}
	config.ContextTimeoutEnabled = true
	return s.keep(redis.NewClient(config), nil)
}

// openMongo returns the database that the URL names, or else "tripkit".
func (s *stores) openMongo(p place) (*mongo.Database, error) {
	parsed, err := connstring.ParseAndValidate(p.address)
	if err != nil {
		return nil, p.malformed()
	}
	client, err := mongo.Connect(options.Client().ApplyURI(p.address))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.flag, err)
	}
	s.closers = append(s.closers, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = client.Disconnect(ctx) // every write has been awaited
		return nil
	})
	return client.Database(cmp.Or(parsed.Database, "tripkit")), nil
}
