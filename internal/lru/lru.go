// Package lru is a table, bounded by weight, whose keys belong to groups that
// can be removed whole.
package lru

import (
	"math"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A Key is a member of a group.
type Key struct {
	Group  [20]byte
	Member [16]byte
}

// A Table drops its least recently used values to stay within its limit. It is
// not safe for concurrent use.
type Table[V any] struct {
	order         *simplelru.LRU[Key, weighed[V]]
	weight, limit int64
	// members lists the nonzero members of each group. Most groups have only the
	// zero member, which needs no list.
	members   map[[20]byte]map[[16]byte]struct{}
	onRemoval func(Key)
}

type weighed[V any] struct {
	value  V
	weight int64
}

// New returns a Table that holds a total weight of limit. It calls onRemoval for each key that leaves.
func New[V any](limit int64, onRemoval func(Key)) *Table[V] {
	t := &Table[V]{limit: limit, members: map[[20]byte]map[[16]byte]struct{}{}, onRemoval: onRemoval}
	t.order, _ = simplelru.NewLRU(math.MaxInt, t.removed) // fails only for a size below 1
	return t
}

// Get returns the value of key and counts as a use.
func (t *Table[V]) Get(key Key) (V, bool) {
	found, ok := t.order.Get(key)
	return found.value, ok
}

// Peek is Get without the use.
func (t *Table[V]) Peek(key Key) (V, bool) {
	found, ok := t.order.Peek(key)
	return found.value, ok
}

// Put sets the value of key. One that outweighs the whole table only removes the old one.
func (t *Table[V]) Put(key Key, value V, weight int64) {
	if weight > t.limit {
		t.Remove(key)
		return
	}
	old, _ := t.order.Peek(key)
	t.order.Add(key, weighed[V]{value, weight})
	t.weight += weight - old.weight
	if key.Member != [16]byte{} {
		if t.members[key.Group] == nil {
			t.members[key.Group] = map[[16]byte]struct{}{}
		}
		t.members[key.Group][key.Member] = struct{}{}
	}
	for t.weight > t.limit {
		t.order.RemoveOldest()
	}
}

// Fits reports whether weight could be added without dropping a value.
func (t *Table[V]) Fits(weight int64) bool { return t.weight+weight <= t.limit }

// Remove removes one key.
func (t *Table[V]) Remove(key Key) { t.order.Remove(key) }

// RemoveGroup removes all members of a group.
func (t *Table[V]) RemoveGroup(group [20]byte) {
	t.Remove(Key{Group: group})
	for member := range t.members[group] {
		t.Remove(Key{group, member})
	}
}

// Clear removes all keys.
func (t *Table[V]) Clear() { t.order.Purge() }

// Values returns all values, the least recently used first.
func (t *Table[V]) Values() []V {
	values := make([]V, 0, t.order.Len())
	for _, found := range t.order.Values() {
		values = append(values, found.value)
	}
	return values
}

func (t *Table[V]) removed(key Key, old weighed[V]) {
	t.weight -= old.weight
	t.onRemoval(key)
	if key.Member != [16]byte{} {
		if delete(t.members[key.Group], key.Member); len(t.members[key.Group]) == 0 {
			delete(t.members, key.Group)
		}
	}
}
