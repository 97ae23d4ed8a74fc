package dedupe

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"strings"
)

// A seen file is a header and then records of one size, so that damage to one
// record leaves the others readable. The last record of a fingerprint counts.
const (
	// No text begins with the first byte, so even a torn header is known to be ours.
	fileMagic = "\x89tripkit seen "
	// The digit is the version of both the layout and the fingerprints.
	fileHeader = fileMagic + "1\n"

	expiryAt   = len(Fingerprint{})
	checksumAt = expiryAt + 4
	recordSize = checksumAt + 4

	recordsAtOnce = 8192
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func offsetOf(record int) int64 { return int64(len(fileHeader)) + int64(record)*int64(recordSize) }

func appendRecord(dst []byte, fp Fingerprint, end expiry) []byte {
	dst = binary.LittleEndian.AppendUint32(append(dst, fp[:]...), uint32(end))
	return binary.LittleEndian.AppendUint32(dst, crc32.Checksum(dst[len(dst)-checksumAt:], castagnoli))
}

func parseRecord(record []byte) (fp Fingerprint, end expiry, intact bool) {
	intact = binary.LittleEndian.Uint32(record[checksumAt:]) == crc32.Checksum(record[:checksumAt], castagnoli)
	return Fingerprint(record), expiry(binary.LittleEndian.Uint32(record[expiryAt:])), intact
}

// checkHeader accepts the header and any beginning of it.
func checkHeader(file *os.File) error {
	head := make([]byte, len(fileHeader))
	n, err := file.ReadAt(head, 0)
	switch found := string(head[:n]); {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case strings.HasPrefix(fileHeader, found):
		return nil
	case strings.HasPrefix(found, fileMagic):
		return ErrNewerFormat
	}
	return ErrNotSeenFile
}

// replay fills an empty table from a file, and returns the number of records up to the
// last intact one.
func replay(file *os.File, marks *markTable) (records int, err error) {
	if err := checkHeader(file); err != nil {
		return 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	marks.reserve(int(info.Size()) / recordSize)
	buffer, now := make([]byte, recordSize*recordsAtOnce), currentSecond()
	for number := 0; ; {
		n, err := file.ReadAt(buffer, offsetOf(number))
		for record := range slices.Chunk(buffer[:n-n%recordSize], recordSize) {
			number++
			if fp, end, intact := parseRecord(record); intact {
				if records = number; end > now || marks.has(fp) {
					marks.set(fp, end)
				}
			}
		}
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return 0, err
		}
	}
}

func writeAll(file io.Writer, marks *markTable) (records int, err error) {
	out := bufio.NewWriterSize(file, recordSize*recordsAtOnce)
	_, _ = out.WriteString(fileHeader) // Flush reports the first error
	record := make([]byte, 0, recordSize)
	records = marks.each(func(mark markSlot) { _, _ = out.Write(appendRecord(record, mark.fp, mark.end)) })
	return records, out.Flush()
}
