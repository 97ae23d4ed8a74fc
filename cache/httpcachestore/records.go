package httpcachestore

import (
	"encoding/binary"
	"hash/crc32"
	"slices"

	"tripkit.example/tripkit/cache"
)

// A Backend holds two kinds of record:
//
//	tripkit:v1:RESOURCE         the index: a random epoch, then the scopes in use
//	tripkit:v1:RESOURCE:SCOPE   a checksum, the epoch, then each variant's metadata and body
//
// Variants count only under the epoch of their index. So an invalidation holds
// even for a scope that the index has missed.
const (
	keyPrefix    = "tripkit:v1:"
	maxIndexed   = 1024
	digestSize   = len(cache.Digest{})
	checksumSize = 4
)

func indexKey(resource cache.Resource) string { return keyPrefix + resource.String() }

func variantsKey(key cache.Key) string { return indexKey(key.Resource) + ":" + key.Scope.String() }

func (s *Store) index(resource cache.Resource) (index []cache.Digest) {
	record, _ := s.backend.Get(indexKey(resource))
	for ; len(record) >= digestSize; record = record[digestSize:] {
		index = append(index, cache.Digest(record))
	}
	return index
}

func encodeIndex(index []cache.Digest) (record []byte) {
	for _, digest := range index {
		record = append(record, digest[:]...)
	}
	return record
}

func (s *Store) variants(key cache.Key, index []cache.Digest) ([]*cache.Entry, error) {
	if len(index) == 0 {
		return nil, nil
	}
	record, ok := s.backend.Get(variantsKey(key))
	if !ok {
		return nil, nil
	}
	variants, err := decodeVariants(index[0], record)
	if err != nil {
		s.backend.Delete(variantsKey(key))
	}
	return variants, err
}

func encodeVariants(epoch cache.Digest, variants []*cache.Entry) []byte {
	record := append(make([]byte, checksumSize), epoch[:]...)
	for _, e := range variants {
		metadata := e.Encode(nil)
		record = append(binary.AppendUvarint(record, uint64(len(metadata))), metadata...)
		record = append(record, e.Body...)
	}
	binary.LittleEndian.PutUint32(record, crc32.ChecksumIEEE(record[checksumSize:]))
	return record
}

func decodeVariants(epoch cache.Digest, record []byte) (variants []*cache.Entry, err error) {
	if len(record) < checksumSize+digestSize || binary.LittleEndian.Uint32(record) != crc32.ChecksumIEEE(record[checksumSize:]) {
		return nil, cache.ErrCorrupt
	}
	if cache.Digest(record[checksumSize:]) != epoch {
		return nil, nil
	}
	for rest := record[checksumSize+digestSize:]; len(rest) > 0; {
		length, n := binary.Uvarint(rest)
		if n <= 0 || length > uint64(len(rest)-n) {
			return nil, cache.ErrCorrupt
		}
		e, err := cache.DecodeEntry(rest[n:][:length])
		if err != nil {
			return nil, err
		}
		if rest = rest[n:][length:]; e.Size < 0 || e.Size > int64(len(rest)) {
			return nil, cache.ErrCorrupt
		}
		e.Body, rest = slices.Clip(rest[:e.Size]), rest[e.Size:]
		variants = append(variants, e)
	}
	return variants, nil
}
