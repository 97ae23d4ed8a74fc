package dedupe

import (
	"context"
	"sync"
	"time"
)

// A MemorySet is a [Set] that lasts as long as the process. The zero MemorySet is
// empty and ready to use.
type MemorySet struct{ localSet }

// NewMemorySet returns an empty MemorySet.
func NewMemorySet() *MemorySet { return &MemorySet{} }

// localSet is a Set for one process. Its claims are never written down, so a kill
// frees them all.
type localSet struct {
	mu      sync.Mutex
	marks   markTable
	claims  map[Fingerprint]Owner
	journal *journal // nil in a MemorySet
	closed  error
}

// Claim implements [Set].
func (s *localSet) Claim(_ context.Context, fp Fingerprint, owner Owner) (Verdict, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed != nil {
		return 0, s.closed
	}
	if s.marks.has(fp) {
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
	return s.marks.has(fp), s.closed
}

// Forget implements [Set].
func (s *localSet) Forget(_ context.Context, fp Fingerprint) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.marks.has(fp) {
		return false, s.closed
	}
	err := s.change([]Fingerprint{fp}, forgotten)
	return err == nil, err
}

// Count implements [Set].
func (s *localSet) Count(context.Context) (int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(s.marks.each(func(markSlot) {})), s.closed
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
		defer s.journal.compactIfWasteful(&s.marks)
	}
	for _, fp := range fps {
		s.marks.set(fp, end)
	}
	return nil
}
