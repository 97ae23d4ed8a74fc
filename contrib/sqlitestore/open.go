package sqlitestore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	sqlite3 "modernc.org/sqlite/lib"
)

// ErrForeignFile means that [Open] was given a file that it did not make, and left it unchanged.
var ErrForeignFile = errors.New("not a tripkit database; choose another path")

// Open opens the database at path, in WAL mode. A new one is made with mode 0600,
// and its folders with 0700. WAL does not work on a network file system.
// A database from a newer version of tripkit is refused with cache.ErrNewerFormat.
func Open(path string, config Config) (*DB, error) {
	if path == "" {
		return nil, errors.New("sqlitestore: the path is empty")
	}
	if err := config.validate(); err != nil {
		return nil, err
	}
	name := "sqlitestore: " + path
	handle, err := openFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	db, err := newDB(handle, name, config, adopt)
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return db, nil
}

func openFile(path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := makePrivate(path); err != nil {
		return nil, err
	}
	handle, err := sql.Open("sqlite", dataSource(path))
	if err != nil {
		return nil, err
	}
	// Reading takes only the processor, so more connections would only take more memory.
	connections := runtime.GOMAXPROCS(0) + 2
	handle.SetMaxOpenConns(connections)
	handle.SetMaxIdleConns(connections)
	return handle, nil
}

// dataSource escapes path, in which "?" or "%" would otherwise have a meaning.
func dataSource(path string) string {
	// NORMAL survives a kill. A power cut may undo the last commits, but damages nothing.
	// It syncs only at a checkpoint, so those are spaced out to 16 MiB of log.
	const options = "mode=rw&_pragma=synchronous(NORMAL)&_pragma=wal_autocheckpoint(4000)&_pragma=journal_size_limit(20000000)"
	path = filepath.ToSlash(path)
	if !strings.HasPrefix(path, "/") { // a drive letter
		path = "/" + path
	}
	return (&url.URL{Scheme: "file", Path: path, RawQuery: options}).String()
}

// creating is held while a new file is open, since closing it would drop any POSIX
// lock that SQLite had meanwhile taken on it anywhere in this process.
var creating sync.Mutex

// makePrivate creates the file before SQLite can, which gives its own files the same mode.
func makePrivate(path string) error {
	const smallestDatabase = 512
	creating.Lock()
	defer creating.Unlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		return file.Close()
	}
	info, statErr := os.Stat(path)
	switch {
	case errors.Is(statErr, fs.ErrNotExist):
		return err
	case statErr != nil:
		return statErr
	case info.Mode().IsRegular() && info.Size() == 0:
		return os.Chmod(path, 0o600)
	case !info.Mode().IsRegular() || info.Size() < smallestDatabase: // SQLite would overwrite a single byte
		return ErrForeignFile
	}
	return nil
}

// adopt switches to WAL, once it knows that the database is empty or ours.
func adopt(ctx context.Context, handle *sql.DB) error {
	const isForeign = `
		SELECT NOT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'tripkit_meta')
		AND (EXISTS (SELECT 1 FROM sqlite_schema) OR application_id != 0 OR user_version != 0)
		FROM pragma_application_id, pragma_user_version`
	var foreign bool
	if err := handle.QueryRowContext(ctx, isForeign).Scan(&foreign); foreign || hasCode(err, sqlite3.SQLITE_NOTADB) {
		return ErrForeignFile
	} else if err != nil {
		return err
	}
	if _, err := hasSchema(ctx, handle); err != nil {
		return err
	}
	_, err := handle.ExecContext(ctx, "PRAGMA journal_mode = WAL")
	return err
}
