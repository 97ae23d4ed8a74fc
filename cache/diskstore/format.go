package diskstore

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"tripkit.example/tripkit/cache"
)

// An entry's file has three parts. Numbers are little-endian, and checksums CRC-32.
//
//	head       "TKS" or "TKC", version (1), variant (16), body id (16), body size (8), checksum (4)
//	body       blocks of up to 1 MiB, each followed by its checksum (4)
//	metadata   length (4), then cache.Entry.Encode
//
// Metadata comes last so that it can be overwritten with more of it.
const (
	magic        = "TKC"
	soleMagic    = "TKS"
	headSize     = 48
	blockSize    = 1 << 20
	checksumSize = 4
	lengthSize   = 4

	// maxSize keeps the arithmetic on a forged size from overflowing.
	maxSize = 1 << 60
)

type head struct {
	variant, bodyID cache.Digest
	size            int64
	sole            bool // no further variants need looking for
}

func (h head) describes(e *cache.Entry) bool { return h.bodyID == e.BodyID && h.variant == e.Variant }

func (h head) appendHead(dst []byte) []byte {
	start := len(dst)
	if h.sole {
		dst = append(dst, soleMagic...)
	} else {
		dst = append(dst, magic...)
	}
	dst = append(dst, formatVersion)
	dst = append(append(dst, h.variant[:]...), h.bodyID[:]...)
	dst = binary.LittleEndian.AppendUint64(dst, uint64(h.size))
	return binary.LittleEndian.AppendUint32(dst, crc32.ChecksumIEEE(dst[start:]))
}

func isBlank(head []byte) bool { return len(bytes.TrimLeft(head, "\x00")) == 0 }

func parseHead(data []byte) (head, error) {
	const summed = headSize - checksumSize
	if len(data) < headSize || binary.LittleEndian.Uint32(data[summed:]) != crc32.ChecksumIEEE(data[:summed]) {
		return head{}, cache.ErrCorrupt
	}
	sole := string(data[:len(magic)]) == soleMagic
	if !sole && string(data[:len(magic)]) != magic {
		return head{}, cache.ErrCorrupt
	}
	if version := data[len(magic)]; version > formatVersion {
		return head{}, fmt.Errorf("%w (file format %d)", cache.ErrNewerFormat, version)
	}
	size := binary.LittleEndian.Uint64(data[36:])
	if size > maxSize {
		return head{}, cache.ErrCorrupt
	}
	return head{cache.Digest(data[4:]), cache.Digest(data[20:]), int64(size), sole}, nil
}

func (h head) blocks() int64 { return (h.size + blockSize - 1) / blockSize }

func (h head) metadataOffset() int64 { return headSize + h.size + h.blocks()*checksumSize }

// blockSpan returns where a block lies in the file, its checksum included.
func (h head) blockSpan(index int64) (offset, length int64) {
	return headSize + index*(blockSize+checksumSize), min(h.size-index*blockSize, blockSize) + checksumSize
}

// seed starts the checksum of a block, so that it is valid in no other place or file.
func (h head) seed(index int64) uint32 {
	return binary.LittleEndian.Uint32(h.bodyID[:]) + uint32(index)
}

// checkBlock returns the data of a block that was read with its checksum.
func (h head) checkBlock(index int64, block []byte) ([]byte, error) {
	data := block[:len(block)-checksumSize]
	if binary.LittleEndian.Uint32(block[len(data):]) != crc32.Update(h.seed(index), crc32.IEEETable, data) {
		return nil, cache.ErrCorrupt
	}
	return data, nil
}

func appendMetadata(dst []byte, e *cache.Entry) []byte {
	start := len(dst)
	dst = e.Encode(append(dst, make([]byte, lengthSize)...))
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-lengthSize))
	return dst
}

// parseMetadata ignores what follows the metadata: the rest of a longer, older one.
func (h head) parseMetadata(tail []byte) (*cache.Entry, error) {
	if len(tail) < lengthSize || int64(binary.LittleEndian.Uint32(tail)) > int64(len(tail)-lengthSize) {
		return nil, cache.ErrCorrupt
	}
	e, err := cache.DecodeEntry(tail[lengthSize:][:binary.LittleEndian.Uint32(tail)])
	if err == nil && (!h.describes(e) || e.Size != h.size) {
		return nil, cache.ErrCorrupt
	}
	return e, err
}
