package cache_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"testing"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/storetest"
)

func encoded() []byte {
	return storetest.Entry("a", "ann", "de", "Cache-Control: max-age=60", "Vary: A", "Link: a", "Link: b").Encode(nil)
}

func resealed(data []byte) []byte {
	data = slices.Clone(data)
	binary.LittleEndian.PutUint32(data, crc32.ChecksumIEEE(data[4:]))
	return data
}

func TestEveryFlippedBitAndEveryCutIsNoticed(t *testing.T) {
	data := encoded()
	for bit := range 8 * len(data) {
		flipped := slices.Clone(data)
		flipped[bit/8] ^= 1 << (bit % 8)
		for _, damaged := range [][]byte{flipped, data[:bit/8]} {
			if _, err := cache.DecodeEntry(damaged); !errors.Is(err, cache.ErrCorrupt) {
				t.Fatalf("at bit %d: got %v", bit, err)
			}
		}
	}
}

func TestANewerEncodingIsNotTakenForDamage(t *testing.T) {
	data := encoded()
	data[4]++
	if _, err := cache.DecodeEntry(resealed(data)); !errors.Is(err, cache.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}

func FuzzDecodeEntry(f *testing.F) {
	f.Add(encoded())
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) < 4 {
			return
		}
		e, err := cache.DecodeEntry(resealed(data))
		if err != nil {
			return
		}
		_ = e.Header()
		again, err := cache.DecodeEntry(e.Encode(nil))
		if err != nil || !bytes.Equal(again.Encode(nil), e.Encode(nil)) {
			t.Errorf("the entry did not survive a round trip: %v", err)
		}
	})
}
