-- Every later version must keep tripkit_meta.version.
CREATE TABLE IF NOT EXISTS tripkit_meta (
    id          INTEGER PRIMARY KEY CHECK (id = 1),
    version     INTEGER NOT NULL,
    cache_bytes INTEGER NOT NULL -- the sum of tripkit_entries.weight
);
INSERT OR IGNORE INTO tripkit_meta VALUES (1, 1, 0);

-- A row that is not live holds a body that is still arriving, or one that was
-- removed while it may have had readers.
CREATE TABLE IF NOT EXISTS tripkit_entries (
    id       INTEGER PRIMARY KEY,
    resource BLOB NOT NULL,
    scope    BLOB NOT NULL,
    variant  BLOB NOT NULL,
    body_id  BLOB NOT NULL,
    live     INTEGER NOT NULL,
    chunks   INTEGER NOT NULL,
    weight   INTEGER NOT NULL, -- about what it takes of the file, in bytes
    used     INTEGER NOT NULL, -- Unix microseconds
    meta     BLOB NOT NULL,
    UNIQUE (resource, scope, variant, body_id)
);
CREATE INDEX IF NOT EXISTS tripkit_entries_by_use ON tripkit_entries (live, used);

-- Apart from the entries, so that a hit or a 304 never rewrites a body.
CREATE TABLE IF NOT EXISTS tripkit_chunks (
    entry    INTEGER NOT NULL,
    position INTEGER NOT NULL,
    data     BLOB NOT NULL,
    PRIMARY KEY (entry, position)
);

CREATE TRIGGER IF NOT EXISTS tripkit_entry_added AFTER INSERT ON tripkit_entries BEGIN
    UPDATE tripkit_meta SET cache_bytes = cache_bytes + new.weight WHERE id = 1;
END;
CREATE TRIGGER IF NOT EXISTS tripkit_entry_resized AFTER UPDATE OF weight ON tripkit_entries
WHEN new.weight != old.weight BEGIN
    UPDATE tripkit_meta SET cache_bytes = cache_bytes + new.weight - old.weight WHERE id = 1;
END;
CREATE TRIGGER IF NOT EXISTS tripkit_entry_removed AFTER DELETE ON tripkit_entries BEGIN
    UPDATE tripkit_meta SET cache_bytes = cache_bytes - old.weight WHERE id = 1;
    DELETE FROM tripkit_chunks WHERE entry = old.id;
END;

CREATE TABLE IF NOT EXISTS tripkit_seen (
    job         TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    owner       BLOB,    -- of a claim; NULL for a mark
    expires     INTEGER, -- Unix microseconds; NULL for never
    PRIMARY KEY (job, fingerprint)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS tripkit_seen_by_expiry ON tripkit_seen (expires) WHERE expires IS NOT NULL;
