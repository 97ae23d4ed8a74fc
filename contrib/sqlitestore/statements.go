package sqlitestore

// A statement is SQL with numbered parameters. Each is listed in statements.
type statement string

// takeLock is the first statement of a transaction: one that began by reading could
// not wait for the lock. It changes a row only if the schema has become newer.
const takeLock statement = `UPDATE tripkit_meta SET version = version WHERE id = 1 AND version > ?1`

// The first parameters of these are the resource, scope, variant and body ID.
// The + before live keeps SQLite from choosing the index on that column.
const (
	ofResource = ` WHERE resource = ?1`
	ofKey      = ofResource + ` AND scope = ?2`
	ofVariant  = ofKey + ` AND variant = ?3`
	ofBody     = ofVariant + ` AND body_id = ?4`

	// Every variant comes with each lookup, so only the first few bring their body.
	selectVariants statement = `
		SELECT id, resource, scope, variant, body_id, meta, CASE WHEN chunks = 1 AND NOT EXISTS (
			SELECT 1 FROM tripkit_entries` + ofKey + ` LIMIT 1 OFFSET 3
		) THEN (SELECT data FROM tripkit_chunks WHERE entry = id AND position = 0) END
		FROM tripkit_entries` + ofKey + ` AND +live`
	selectChunks statement = `
		SELECT data FROM tripkit_chunks
		WHERE entry = (SELECT id FROM tripkit_entries` + ofBody + `) AND position BETWEEN ?5 AND ?6
		ORDER BY position`
	selectVariant  statement = `SELECT id, chunks FROM tripkit_entries` + ofVariant + ` AND +live`
	selectEntry    statement = `SELECT id, chunks FROM tripkit_entries` + ofBody + ` AND +live`
	selectResource statement = `SELECT id, chunks FROM tripkit_entries` + ofResource + ` AND +live LIMIT 1`

	insertEntry statement = `
		INSERT INTO tripkit_entries (resource, scope, variant, body_id, live, chunks, weight, used, meta)
		VALUES (?1, ?2, ?3, ?4, ?5, 1, ?6, ?7, ?8)`
	growEntry statement = `
		UPDATE tripkit_entries SET live = ?5, chunks = chunks + 1, weight = weight + ?6, used = ?7, meta = ?8` +
		ofBody + ` AND chunks = ?9`
	insertChunk statement = `INSERT INTO tripkit_chunks SELECT id, ?5, ?6 FROM tripkit_entries` + ofBody
	updateMeta  statement = `
		UPDATE tripkit_entries SET weight = weight - length(meta) + length(?5), meta = ?5, used = ?6` + ofBody + ` AND +live`
	holdBody    statement = `UPDATE tripkit_entries SET used = ?5` + ofBody
	discardBody statement = `DELETE FROM tripkit_entries` + ofBody
)

// Upkeep of the cache.
const (
	// Newest first, so that entries stored during a listing cannot prolong it.
	selectPage statement = `
		SELECT id, resource, scope, variant, body_id, meta, NULL FROM tripkit_entries
		WHERE id < ?1 AND +live ORDER BY id DESC LIMIT ?2`
	selectCacheBytes statement = `SELECT cache_bytes FROM tripkit_meta WHERE id = 1`
	selectOldest     statement = `SELECT id, used FROM tripkit_entries WHERE live = ?1 ORDER BY used LIMIT 1`
	touchEntry       statement = `UPDATE tripkit_entries SET used = max(used, ?2) WHERE id = ?1`
	retireEntry      statement = `UPDATE tripkit_entries SET live = 0 WHERE id = ?1`
	deleteEntry      statement = `DELETE FROM tripkit_entries WHERE id = ?1`
)

// Seen sets. Where they apply, the first parameters are the job, a fingerprint and the time.
const (
	ofFingerprint = ` WHERE job = ?1 AND fingerprint = ?2`
	isMark        = ` AND owner IS NULL AND (expires IS NULL OR expires > ?3)`

	upsertClaim statement = `
		INSERT INTO tripkit_seen VALUES (?1, ?2, ?4, ?5)
		ON CONFLICT DO UPDATE SET owner = ?4, expires = ?5 WHERE owner = ?4 OR expires <= ?3`
	deleteClaim statement = `DELETE FROM tripkit_seen` + ofFingerprint + ` AND owner = ?3`
	upsertMark  statement = `INSERT OR REPLACE INTO tripkit_seen VALUES (?1, ?2, NULL, ?3)`
	selectMark  statement = `SELECT 1 FROM tripkit_seen` + ofFingerprint + isMark
	deleteMark  statement = `DELETE FROM tripkit_seen` + ofFingerprint + isMark
	countMarks  statement = `
		SELECT max(fingerprint), count(*) FILTER (WHERE true` + isMark + `)
		FROM (SELECT * FROM tripkit_seen WHERE job = ?1 AND fingerprint > ?2 ORDER BY fingerprint LIMIT 100000)`
	sweepExpired statement = `
		DELETE FROM tripkit_seen WHERE (job, fingerprint) IN (
			SELECT job, fingerprint FROM tripkit_seen WHERE expires <= ?1 LIMIT 256)`
	selectExpired statement = `SELECT 1 FROM tripkit_seen WHERE expires <= ?1 LIMIT 1`
)

var statements = []statement{
	takeLock,
	selectVariants, selectChunks, selectVariant, selectEntry, selectResource,
	insertEntry, growEntry, insertChunk, updateMeta, holdBody, discardBody,
	selectPage, selectCacheBytes, selectOldest, touchEntry, retireEntry, deleteEntry,
	upsertClaim, deleteClaim, upsertMark, selectMark, deleteMark, countMarks, sweepExpired, selectExpired,
}
