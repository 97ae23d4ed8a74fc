package redisstore

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unsafe"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/dbcache"
)

// The cache keeps three kinds of key for a resource, all in one Cluster slot:
//
//	PREFIX:cache:{RESOURCE}              the index: its scopes, by when they expire
//	PREFIX:cache:{RESOURCE}:SCOPE        a hash of entries
//	PREFIX:cache:{RESOURCE}:body:BODYID  a hash of chunks, by position
//
// A hash of entries has the fields "format", "VARIANT:BODYID" for the metadata of
// each entry, and "VARIANT:BODYID:body" for a body that is inline. The index is
// how an invalidation finds every scope. The anonymous one needs no finding.

const (
	formatField  = "format"
	inlineSuffix = ":body"
)

func (b *backend) indexKey(resource cache.Digest) string { return b.key("cache", resource.String()) }

func (b *backend) entriesKey(key cache.Key) string {
	return b.indexKey(key.Resource) + ":" + key.Scope.String()
}

func (b *backend) bodyKey(ref dbcache.Ref) string {
	return b.indexKey(ref.Key.Resource) + ":body:" + ref.BodyID.String()
}

// probeKey never exists.
func (b *backend) probeKey() string { return b.key("cache", "probe") }

func entryField(ref dbcache.Ref) string { return ref.Variant.String() + ":" + ref.BodyID.String() }

func isAnonymous(key cache.Key) bool { return key.Scope == cache.Digest{} }

// entriesPattern matches every hash of entries.
func (b *backend) entriesPattern() string {
	digest := strings.Repeat("?", hex.EncodedLen(len(cache.Digest{})))
	return b.key("cache", digest) + ":" + digest
}

func parseEntriesKey(name string) (key cache.Key, ok bool) {
	_, digests, _ := strings.Cut(name, "{")
	key.Resource, key.Scope, ok = parseDigests(digests, "}:")
	return key, ok
}

func parseDigests(text, separator string) (first, second cache.Digest, ok bool) {
	parse := func(digest *cache.Digest, digits string) bool {
		if len(digits) != hex.EncodedLen(len(digest)) {
			return false
		}
		_, err := hex.Decode(digest[:], []byte(digits))
		return err == nil
	}
	before, after, _ := strings.Cut(text, separator)
	ok = parse(&first, before) && parse(&second, after)
	return first, second, ok
}

// parseEntries returns the records in a hash of entries.
func parseEntries(key cache.Key, fields map[string]string) (records []dbcache.Record, err error) {
	if stored, _ := strconv.Atoi(fields[formatField]); stored > format {
		return nil, cache.ErrNewerFormat
	}
	for field, meta := range fields {
		if variant, bodyID, ok := parseDigests(field, ":"); ok {
			record := dbcache.Record{Key: key, Variant: variant, BodyID: bodyID, Meta: bytesOf(meta)}
			if inline, ok := fields[field+inlineSuffix]; ok {
				record.Inline = bytesOf(inline)
			}
			records = append(records, record)
		}
	}
	return records, nil
}

// bytesOf spares a copy of each body. It is sound because entries are immutable.
func bytesOf(reply string) []byte { return unsafe.Slice(unsafe.StringData(reply), len(reply)) }
