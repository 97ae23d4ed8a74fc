package dedupe

import (
	"context"
	"maps"
	"math"
	"sync"
	"time"
)

// A MemorySet is a [Set] that lasts as long as the process. The zero MemorySet is
// empty and ready to use.
type MemorySet struct{ localSet }

// NewMemorySet returns an empty MemorySet.
func NewMemorySet() *MemorySet { return &MemorySet{} }

// An expiry is the Unix second at which a mark ends. With four bytes for it, a
// mark takes 20.
type expiry uint32

const (
	forgotten expiry = 0
	never     expiry = math.MaxUint32
)

func expiryAfter(ttl time.Duration) expiry {
	if ttl == 0 {
		return never
	}
	roundedUp := time.Now().Add(ttl).Add(time.Second - 1).Unix()
	return expiry(min(max(roundedUp, 1), int64(never)))
}

func currentSecond() expiry { return expiry(time.Now().Unix()) }

// minSweep keeps small sets from being swept, and small files from being
// compacted, again and again.
const minSweep = 4096

// localSet is a Set for one process. Its claims are never written down, so a kill
// frees them all.
type localSet struct {
	mu      sync.Mutex
	marks   map[Fingerprint]expiry
	claims  map[Fingerprint]Owner
	journal *journal // nil in a MemorySet
	closed  error

	expiring   bool // some mark may have an expiry
	sweptCount int  // of marks, after the last sweep
}

// Claim implements [Set].
func (s *localSet) Claim(_ context.Context, fp Fingerprint, owner Owner) (Verdict, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed != nil {
		return 0, s.closed
	}
	if s.marked(fp) {
		return Done, nil
	}
	if holder, held := s.claims[fp]; held && holder != owner {
		return Busy, nil
	}
	if s.claims == nil {
		s.claims = map[Fingerprint]Owner{}
	}
	s.claims[fp] = owner
	return Granted, nil
}

// Lease returns zero: claims end with the process.
func (s *localSet) Lease() time.Duration { return 0 }

// Release implements [Set].
func (s *localSet) Release(_ context.Context, fp Fingerprint, owner Owner) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.claims[fp] == owner {
		delete(s.claims, fp)
	}
	return nil
}

// Mark implements [Set].
func (s *localSet) Mark(_ context.Context, fps []Fingerprint, ttl time.Duration) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.change(fps, expiryAfter(ttl)); err != nil {
		return err
	}
	for _, fp := range fps {
		delete(s.claims, fp)
	}
	return nil
}

// Has implements [Set].
func (s *localSet) Has(_ context.Context, fp Fingerprint) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.marked(fp), s.closed
}

// Forget implements [Set].
func (s *localSet) Forget(_ context.Context, fp Fingerprint) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.marked(fp) {
		return false, s.closed
	}
	err := s.change([]Fingerprint{fp}, forgotten)
	return err == nil, err
}

// Count implements [Set].
func (s *localSet) Count(context.Context) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweep()
	return int64(len(s.marks)), s.closed
}

func (s *localSet) marked(fp Fingerprint) bool {
	end, found := s.marks[fp]
	return found && (end == never || end > currentSecond())
}

// change writes to the file first, so that memory never knows more than it does.
func (s *localSet) change(fps []Fingerprint, end expiry) error {
	if s.closed != nil {
		return s.closed
	}
	if s.journal != nil {
		if err := s.journal.append(fps, end); err != nil {
			return err
		}
	}
	for _, fp := range fps {
		s.apply(fp, end)
	}
	s.tidy()
	return nil
}

func (s *localSet) apply(fp Fingerprint, end expiry) {
	if end == forgotten {
		delete(s.marks, fp)
		return
	}
	if s.marks == nil {
		s.marks = map[Fingerprint]expiry{}
	}
	s.marks[fp] = end
	s.expiring = s.expiring || end != never
}

// tidy waits for each size to double, so its cost for one mark stays constant.
func (s *localSet) tidy() {
	if len(s.marks) > 2*s.sweptCount+minSweep {
		s.sweep()
	}
	if s.journal != nil {
		s.journal.compactIfWasteful(s.marks)
	}
}

func (s *localSet) sweep() {
	if s.expiring {
		now := currentSecond()
		maps.DeleteFunc(s.marks, func(_ Fingerprint, end expiry) bool { return end <= now })
	}
	s.sweptCount = len(s.marks)
}
