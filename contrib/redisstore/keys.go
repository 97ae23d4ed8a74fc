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

func (b *backend) indexKey(resource cache.Resource) string { return b.resourceKey(resource, "", nil) }

func (b *backend) entriesKey(key cache.Key) string {
	return b.resourceKey(key.Resource, ":", key.Scope[:])
}

func (b *backend) bodyKey(ref dbcache.Ref) string {
	return b.resourceKey(ref.Key.Resource, ":body:", ref.BodyID[:])
}

// resourceKey makes one allocation, as a store needs several keys.
func (b *backend) resourceKey(resource cache.Resource, infix string, name []byte) string {
	var digits [2 * len(resource)]byte
	key := b.appendKey(make([]byte, 0, 192), "cache", hex.AppendEncode(digits[:0], resource[:]))
	return string(hex.AppendEncode(append(key, infix...), name))
}

// probeKey never exists.
func (b *backend) probeKey() string { return b.key("cache", "probe") }

func entryField(ref dbcache.Ref) string { return ref.Variant.String() + ":" + ref.BodyID.String() }

func isAnonymous(key cache.Key) bool { return key.Scope == cache.Digest{} }

// entriesPattern matches every hash of entries.
func (b *backend) entriesPattern() string {
	digits := func(size int) string { return strings.Repeat("?", hex.EncodedLen(size)) }
	return b.key("cache", digits(len(cache.Resource{}))) + ":" + digits(len(cache.Digest{}))
}

func parseEntriesKey(name string) (key cache.Key, ok bool) {
	_, pair, _ := strings.Cut(name, "{")
	ok = parseHexPair(key.Resource[:], key.Scope[:], pair, "}:")
	return key, ok
}

// parseHexPair reports whether text fills first and second exactly.
func parseHexPair(first, second []byte, text, separator string) bool {
	parse := func(into []byte, digits string) bool {
		if len(digits) != hex.EncodedLen(len(into)) {
			return false
		}
		_, err := hex.Decode(into, []byte(digits))
		return err == nil
	}
	before, after, _ := strings.Cut(text, separator)
	return parse(first, before) && parse(second, after)
}

// parseEntries returns the records in a hash of entries.
func parseEntries(key cache.Key, fields map[string]string) (records []dbcache.Record, err error) {
	if stored, _ := strconv.Atoi(fields[formatField]); stored > format {
		return nil, cache.ErrNewerFormat
	}
	for field, meta := range fields {
		record := dbcache.Record{Key: key, Meta: bytesOf(meta)}
		if parseHexPair(record.Variant[:], record.BodyID[:], field, ":") {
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
