package sqlitestore

import (
	"context"
	"database/sql"
	_ "embed" // for the schema
	"errors"
	"fmt"

	"tripkit.example/tripkit/cache"
)

// schemaVersion is the one that schema.sql writes.
const schemaVersion = 1

//go:embed schema.sql
var schema string

// hasSchema reports whether our tables exist. It takes no write lock, so that a
// database can be opened beside a busy writer.
func hasSchema(ctx context.Context, handle *sql.DB) (bool, error) {
	var version int
	err := handle.QueryRowContext(ctx, "SELECT 1 FROM sqlite_schema WHERE name = 'tripkit_meta'").Scan(new(int))
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	} else if err == nil {
		err = handle.QueryRowContext(ctx, "SELECT version FROM tripkit_meta").Scan(&version)
	}
	if version > schemaVersion {
		err = fmt.Errorf("schema version %d: %w", version, cache.ErrNewerFormat)
	}
	return true, err
}

func ensureSchema(ctx context.Context, handle *sql.DB) error {
	if exists, err := hasSchema(ctx, handle); exists || err != nil {
		return err
	}
	return transact(ctx, handle, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, schema)
		return err
	})
}
