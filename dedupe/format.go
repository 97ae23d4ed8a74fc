package dedupe

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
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

	fileBuffer = 256 << 10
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

// replay fills an empty set from a file, and returns the number of records up to the
// last intact one.
func replay(file *os.File, set *localSet) (records int, err error) {
	if err := checkHeader(file); err != nil {
		return 0, err
	}
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	set.marks = make(map[Fingerprint]expiry, info.Size()/int64(recordSize))
	in := bufio.NewReaderSize(io.NewSectionReader(file, offsetOf(0), info.Size()), fileBuffer)
	record, now := make([]byte, recordSize), currentSecond()
	for number := 1; ; number++ {
		if _, err := io.ReadFull(in, record); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			set.sweptCount = len(set.marks)
			return records, nil
		} else if err != nil {
			return 0, err
		}
		if fp, end, intact := parseRecord(record); intact {
			if records = number; end <= now {
				end = forgotten
			}
			set.apply(fp, end)
		}
	}
}

func writeAll(file io.Writer, marks map[Fingerprint]expiry) error {
	out := bufio.NewWriterSize(file, fileBuffer)
	_, _ = out.WriteString(fileHeader) // Flush reports the first error
	record := make([]byte, 0, recordSize)
	for fp, end := range marks {
		_, _ = out.Write(appendRecord(record, fp, end))
	}
	return out.Flush()
}
