package diskstore

import (
	"cmp"
	"os"
	"slices"
)

// An evictor removes the least recently used files. It scans the folder only
// when it has used up the oldest third of the last scan, so an eviction costs
// about three stats however many entries there are.
type evictor struct {
	folder  folder
	tier    *tier
	victims []victim // oldest first
}

type victim struct {
	path string
	used int64 // Unix nanoseconds
}

// shrink evicts until usage is at most limit, and returns the new usage.
func (v *evictor) shrink(usage int64, known bool, limit int64) (_ int64, err error) {
	for scanned := false; !known || usage > limit; {
		if !known || len(v.victims) == 0 {
			if usage, err = v.scan(limit); err != nil {
				return 0, err
			}
			known, scanned = true, true
			continue
		}
		oldest := v.victims[0]
		v.victims = v.victims[1:]
		// Straight after a scan nothing is spared, or busy readers could keep us scanning.
		if now, _, exists := v.inspect(oldest.path); exists && (scanned || now.used <= oldest.used) {
			freed, err := v.folder.erase(oldest.path)
			if err != nil {
				return 0, err
			}
			v.tier.expire(v.folder.keyOf(oldest.path))
			usage -= freed
		}
	}
	return usage, nil
}

// scan returns the space in use, and lists enough victims to get below limit.
func (v *evictor) scan(limit int64) (usage int64, err error) {
	v.folder.sweepOrphans()
	type sized struct {
		victim
		space int64
	}
	var all []sized
	for path, err := range v.folder.files() {
		if err != nil {
			return 0, err
		}
		if found, space, exists := v.inspect(path); exists {
			all, usage = append(all, sized{found, space}), usage+space
		}
	}
	slices.SortFunc(all, func(a, b sized) int { return cmp.Compare(a.used, b.used) })
	v.victims = nil
	for left := usage; len(v.victims) < len(all)/3 || left > limit; {
		next := all[len(v.victims)]
		v.victims, left = append(v.victims, next.victim), left-next.space
	}
	return usage, nil
}

func (v *evictor) inspect(path string) (_ victim, space int64, exists bool) {
	info, err := os.Lstat(path)
	if err != nil {
		return victim{}, 0, false
	}
	used := v.tier.lastUse(v.folder.keyOf(path), info.ModTime())
	return victim{path, used.UnixNano()}, v.folder.spaceFor(path, info.Size()), true
}
