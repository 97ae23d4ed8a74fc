package diskstore

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"tripkit.example/tripkit/cache"
)

// lockTimeout is how long a write waits for another process's eviction.
const lockTimeout = 10 * time.Second

// A budget keeps the folder within its limit, across processes and restarts.
//
// The file "usage" counts the space taken. A process pays into it ahead of its
// writes, a step at a time, so a crash can only make it too high. That brings
// the next scan forward, and a scan sets it right.
type budget struct {
	folder      folder
	limit, step int64

	mu      sync.Mutex
	credit  int64 // paid for and not used
	stuck   bool  // the last wait for the lock was in vain
	evictor evictor
}

func newBudget(root folder, limit int64, tier *tier) *budget {
	return &budget{folder: root, limit: limit, step: min(limit/64, 4<<20), evictor: evictor{folder: root, tier: tier}}
}

// reserve makes room for a file.
func (b *budget) reserve(space int64) error {
	if space > b.limit {
		return cache.ErrTooLarge
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.credit < space {
		if err := b.setCredit(min(space+b.step, b.limit)); err != nil {
			return fmt.Errorf("diskstore: making room: %w", err)
		}
	}
	b.credit -= space
	return nil
}

// release gives back space that was reserved or has been freed.
func (b *budget) release(space int64) {
	if space == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.credit += space; b.credit > 2*b.step {
		_ = b.setCredit(b.step) // too high a count is safe
	}
}

func (b *budget) returnCredit() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.credit > 0 {
		_ = b.setCredit(0) // too high a count is safe
	}
}

func (b *budget) setCredit(credit int64) error {
	counter, err := openBookkeeping(b.folder.join("usage"), os.O_RDWR)
	if err != nil {
		return err
	}
	defer counter.Close()
	lock, err := b.takeLock()
	if err != nil {
		return err
	}
	defer lock.Close()

	usage, known := readUsage(counter)
	others := usage - b.credit
	// Only a writer evicts, so a tool that opens the folder with a smaller limit does no harm.
	if credit > b.credit {
		others, err = b.evictor.shrink(others, known && others >= 0, b.limit-credit)
	} else if !known {
		b.credit = credit
		return nil
	}
	if err != nil {
		return err
	}
	b.credit = credit
	return writeUsage(counter, max(others, 0)+credit)
}

// takeLock waits only once for a process that is suspended, or each response would.
func (b *budget) takeLock() (lock *flock.Flock, err error) {
	path := b.folder.join("lock")
	if err := removeIf(path, leadsOutside); err != nil { // a hard link stays, as another process may hold it
		return nil, err
	}
	lock = flock.New(path, flock.SetPermissions(filePerm))
	var taken bool
	if b.stuck {
		taken, err = lock.TryLock()
	} else {
		ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
		defer cancel()
		taken, err = lock.TryLockContext(ctx, time.Millisecond)
	}
	b.stuck = !taken && (err == nil || errors.Is(err, context.DeadlineExceeded))
	if b.stuck {
		return nil, errors.New("another process holds the lock on the folder")
	}
	return lock, err
}

func readUsage(counter *os.File) (usage int64, known bool) {
	data := make([]byte, 8+checksumSize)
	if readAt(counter, data, 0) != nil || binary.LittleEndian.Uint32(data[8:]) != crc32.ChecksumIEEE(data[:8]) {
		return 0, false
	}
	return int64(binary.LittleEndian.Uint64(data)), true
}

func writeUsage(counter *os.File, usage int64) error {
	data := binary.LittleEndian.AppendUint64(nil, uint64(usage))
	_, err := counter.WriteAt(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0)
	return errors.Join(err, counter.Close())
}
