package dedupe

import (
	"errors"
	"os"
)

// A journal is the open file of a FileSet, whose mutex guards it.
type journal struct {
	path    string
	file    *os.File
	tail    tail
	records int
	retryAt int // the number of records at which a failed compaction is tried again
	scratch []byte
}

// openJournal fills an empty table from the file at path, and mends a torn end.
func openJournal(path string, marks *markTable) (*journal, error) {
	j := &journal{path: path}
	if err := j.open(); err != nil {
		return nil, err
	}
	var err error
	if j.records, err = replay(j.file, marks); err == nil && j.records == 0 {
		_, err = j.file.WriteAt([]byte(fileHeader), 0)
	}
	if err == nil {
		err = j.trim()
	}
	if err != nil {
		return nil, errors.Join(err, j.file.Close())
	}
	_ = os.Remove(j.draftPath()) // there only after a kill in mid-compaction
	return j, nil
}

func (j *journal) open() (err error) {
	j.file, err = os.OpenFile(j.path, os.O_RDWR, 0)
	return err
}

// trim cuts off whatever follows the last record.
func (j *journal) trim() error {
	j.tail.unmap()
	return j.file.Truncate(offsetOf(j.records))
}

func (j *journal) draftPath() string { return j.path + ".compacting" }

// append keeps nothing back in the process, which is what survives a kill.
func (j *journal) append(fps []Fingerprint, end expiry) error {
	j.scratch = j.scratch[:0]
	for _, fp := range fps {
		j.scratch = appendRecord(j.scratch, fp, end)
	}
	if offset := offsetOf(j.records); !j.tail.put(j.file, j.scratch, offset) {
		if _, err := j.file.WriteAt(j.scratch, offset); err != nil {
			// Records left from this write would outrank later ones.
			return inSeenFile(j.path, errors.Join(err, j.trim()))
		}
	}
	j.records += len(fps)
	return nil
}

// compactIfWasteful reports no failure, since the old file is still right.
func (j *journal) compactIfWasteful(marks *markTable) {
	const allowance = 4096 // keeps a small file from being compacted again and again
	if j.records <= max(2*marks.used+allowance, j.retryAt) {
		return
	}
	j.retryAt = 0
	if records, err := j.writeDraft(marks); err != nil || j.adoptDraft(records) != nil {
		_ = os.Remove(j.draftPath())
		j.retryAt = 2 * j.records
	}
}

func (j *journal) writeDraft(marks *markTable) (records int, err error) {
	info, err := j.file.Stat()
	if err != nil {
		return 0, err
	}
	draft, err := os.OpenFile(j.draftPath(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return 0, err
	}
	records, err = writeAll(draft, marks)
	// Without Sync, a power cut after the rename could lose every mark.
	return records, errors.Join(err, draft.Sync(), draft.Close())
}

func (j *journal) adoptDraft(records int) error {
	j.tail.unmap()
	_ = j.file.Close() // Windows does not replace an open file
	err := os.Rename(j.draftPath(), j.path)
	if err == nil {
		j.records = records
	}
	return errors.Join(err, j.open())
}

func (j *journal) close() error {
	return inSeenFile(j.path, errors.Join(j.trim(), j.file.Sync(), j.file.Close()))
}
