package dbcache

import (
	"encoding/binary"
	"hash/crc32"

	"tripkit.example/tripkit/cache"
)

// ChunkSize is the length of every chunk of a body but the last, checksum aside.
// It is part of the stored format. Being just under a power of two, it wastes
// nothing in the size classes of Redis's allocator.
const ChunkSize = 256<<10 - 64

// MaxVerifiedChunks is the most chunks that a body can have and be sure to be
// read whole when it is opened, so that it need not outlive its entry.
const MaxVerifiedChunks = cache.VerifiedSize / ChunkSize

const checksumSize = crc32.Size

// checksum also covers where a chunk belongs, so that none can stand in for another.
func checksum(body cache.Digest, position int, data []byte) uint32 {
	place := binary.LittleEndian.AppendUint64(body[:], uint64(position))
	return crc32.Update(crc32.ChecksumIEEE(place), crc32.IEEETable, data)
}

// seal appends the checksum to data.
func seal(body cache.Digest, position int, data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, checksum(body, position, data))
}

// unseal returns the data of a chunk that should hold size bytes, or [cache.ErrCorrupt].
func unseal(body cache.Digest, position int, chunk []byte, size int64) ([]byte, error) {
	if int64(len(chunk)) != size+checksumSize || binary.LittleEndian.Uint32(chunk[size:]) != checksum(body, position, chunk[:size]) {
		return nil, cache.ErrCorrupt
	}
	return chunk[:size:size], nil
}
