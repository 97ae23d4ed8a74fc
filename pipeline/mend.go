package pipeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
)

// mendFile makes a JSON Lines file end with a whole line. It opens the file anew, since
// Windows cannot truncate one that is open for appending.
func mendFile(path string) (err error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	start, tail, err := afterLastBreak(file)
	if err != nil || len(tail) == 0 {
		return err
	}
	whole := json.Valid(bytes.TrimPrefix(tail, []byte("\ufeff"))) // an editor may have saved it so
	switch last := tail[len(tail)-1]; {
	case whole && '0' <= last && last <= '9':
		return fmt.Errorf("%s ends in a number that may have been cut: end that line or remove it", path)
	case whole:
		_, err = file.WriteAt([]byte("\n"), start+int64(len(tail)))
		return err
	case isCutJSON(tail):
		return file.Truncate(start)
	}
	return fmt.Errorf("%s does not end in a line of JSON, so nothing is appended to it", path)
}

// afterLastBreak returns what follows the last line break, and where that starts.
func afterLastBreak(file *os.File) (start int64, tail []byte, err error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, nil, err
	}
	for span := int64(4096); ; span *= 4 {
		start = max(size-span, 0)
		tail = make([]byte, size-start)
		if _, err := file.ReadAt(tail, start); err != nil {
			return 0, nil, err
		}
		if after := bytes.LastIndexByte(tail, '\n') + 1; after > 0 || start == 0 {
			return start + int64(after), tail[after:], nil
		}
	}
}

// isCutJSON allows for the zeros that a power cut can leave in place of the last bytes.
func isCutJSON(text []byte) bool {
	text = bytes.TrimRight(text, "\x00")
	err := json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage))
	return errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || json.Valid(text)
}
