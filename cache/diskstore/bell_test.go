package diskstore_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/internal/testkit"
)

func missOften(t *testing.T, store *diskstore.Store, name string) {
	for range 40 {
		has(t, store, name)
	}
}

func putMany(t *testing.T, store *diskstore.Store, prefix string, count int) {
	for n := range count {
		storetest.Put(t, store, storetest.Entry(fmt.Sprint(prefix, "-", n), "", ""), nil)
	}
}

func TestAListingLastsAMinuteAndTakesInWhatOthersWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, elsewhere := t.TempDir(), t.TempDir()
		store, neighbour := open(t, dir, diskstore.Config{}), open(t, dir, diskstore.Config{})
		storetest.Put(t, open(t, elsewhere, diskstore.Config{}), storetest.Entry("copied", "", ""), nil)
		for n := range 3 {
			storetest.Put(t, store, storetest.Entry(fmt.Sprint("own", n), "", ""), nil)
			time.Sleep(time.Second)
			missOften(t, store, "copied")
		}
		from := entryFiles(elsewhere)[0]
		to := filepath.Join(dir, from[len(elsewhere):])
		_ = os.MkdirAll(filepath.Dir(to), 0o700)
		testkit.Equal(t, "moving", os.Rename(from, to), nil)
		putMany(t, store, "own", 30)
		for n := range 60 {
			name := fmt.Sprint("theirs", n)
			storetest.Put(t, neighbour, storetest.Entry(name, "", ""), nil)
			time.Sleep(time.Second / 2)
			testkit.Equal(t, name, has(t, store, name), true)
		}
		testkit.Equal(t, "seen before the minute is over", has(t, store, "copied"), false)
		time.Sleep(30 * time.Second)
		testkit.Equal(t, "seen after it", has(t, store, "copied"), true)
	})
}

func TestWritesAtAnyPaceShowWithinHalfASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, random := t.TempDir(), rand.New(rand.NewPCG(3, 4))
		stores := []*diskstore.Store{open(t, dir, diskstore.Config{}), open(t, dir, diskstore.Config{})}
		pause := func() {
			time.Sleep([]time.Duration{0, 30, 90, 110, 600}[random.IntN(5)] * time.Millisecond)
		}
		put := func(store *diskstore.Store, name string) { storetest.Put(t, store, storetest.Entry(name, "", ""), nil) }
		put(stores[0], "first")
		bell := filepath.Join(dir, "tripkit", "v1", "bell")
		testkit.Equal(t, "nearly filling the bell", os.Truncate(bell, 15_000), nil)
		for n := range 300 {
			reader, writer, name := stores[n/50%2], stores[1-n/50%2], fmt.Sprint("page", n)
			for step := range random.IntN(4) { // a ring that may stand for the write below too
				putMany(t, stores[random.IntN(2)], fmt.Sprint(name, "-", step), []int{1, 1, 1, 12}[random.IntN(4)])
				pause()
				missOften(t, reader, name)
			}
			put(writer, name)
			put(reader, name+"-own")
			time.Sleep(time.Second / 2)
			testkit.Equal(t, name, has(t, reader, name), true)
		}
		testkit.Equal(t, "the bell was cut", testkit.Must(os.Stat(bell)).Size() <= 16<<10, true)
	})
}

func TestAWriteThatSharesAnEarlierRingShows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		reader, writer := open(t, dir, diskstore.Config{}), open(t, dir, diskstore.Config{})
		storetest.Put(t, writer, storetest.Entry("first", "", ""), nil)
		for range 3 {
			missOften(t, reader, "page")
			time.Sleep(time.Second)
		}
		putMany(t, writer, "second", 12) // too many to name
		has(t, reader, "elsewhere")      // it hears that ring
		time.Sleep(10 * time.Millisecond)
		missOften(t, reader, "page") // and lists again
		time.Sleep(80 * time.Millisecond)
		storetest.Put(t, writer, storetest.Entry("page", "", ""), nil)
		time.Sleep(time.Second / 2)
		testkit.Equal(t, "there", has(t, reader, "page"), true)
	})
}

func TestWritesShowWithoutAWorkingBell(t *testing.T) {
	for _, blocked := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			reader, writer := open(t, dir, diskstore.Config{}), open(t, dir, diskstore.Config{})
			bell := filepath.Join(dir, "tripkit", "v1", "bell")
			storetest.Put(t, writer, storetest.Entry("first", "", ""), nil)
			testkit.Equal(t, "removing the bell", os.Remove(bell), nil)
			if blocked {
				testkit.Equal(t, "taking its place", os.MkdirAll(filepath.Join(bell, "stranger"), 0o700), nil)
			}
			for range 3 {
				time.Sleep(time.Second)
				missOften(t, reader, "page")
			}
			storetest.Put(t, writer, storetest.Entry("page", "", ""), nil)
			_ = os.Remove(bell) // as the writer does when it cannot ring
			time.Sleep(time.Second / 2)
			testkit.Equal(t, "there", has(t, reader, "page"), true)
		})
	}
}

func TestAWriteShowsThoughTheBellIsPutBack(t *testing.T) {
	longAgo := time.Now().Add(-time.Hour)
	for name, putBack := range map[string]func(writer *diskstore.Store, bell string, old []byte) error{
		"in place": func(_ *diskstore.Store, bell string, old []byte) error { return os.WriteFile(bell, old, 0o600) },
		"by a rename": func(_ *diskstore.Store, bell string, old []byte) error {
			return errors.Join(os.WriteFile(bell+"~", old, 0o600), os.Chtimes(bell+"~", time.Time{}, longAgo), os.Rename(bell+"~", bell))
		},
		"by the same write again": func(writer *diskstore.Store, bell string, _ []byte) error {
			err := os.Truncate(bell, 0)
			storetest.Put(t, writer, storetest.Entry("first", "", ""), nil)
			return errors.Join(err, os.Chtimes(bell, time.Time{}, longAgo))
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			reader, writer := open(t, dir, diskstore.Config{}), open(t, dir, diskstore.Config{})
			bell := filepath.Join(dir, "tripkit", "v1", "bell")
			storetest.Put(t, writer, storetest.Entry("first", "", ""), nil)
			testkit.Equal(t, "ageing the bell", os.Chtimes(bell, time.Time{}, longAgo), nil)
			for range 3 {
				time.Sleep(time.Second)
				missOften(t, reader, "page")
			}
			old := testkit.Must(os.ReadFile(bell))
			storetest.Put(t, writer, storetest.Entry("page", "", ""), nil)
			testkit.Equal(t, "putting it back", putBack(writer, bell, old), nil)
			time.Sleep(time.Second / 2)
			has(t, reader, "elsewhere") // another shard hears it first
			testkit.Equal(t, name, has(t, reader, "page"), true)
		})
	}
}

func TestAWriteShowsInTimeThoughAnotherShardReadTheBellJustBefore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		reader, writer := open(t, dir, diskstore.Config{}), open(t, dir, diskstore.Config{})
		storetest.Put(t, writer, storetest.Entry("first", "", ""), nil)
		for range 3 {
			missOften(t, reader, "page")
			time.Sleep(time.Second)
		}
		has(t, reader, "elsewhere")
		storetest.Put(t, writer, storetest.Entry("page", "", ""), nil)
		time.Sleep(90 * time.Millisecond)
		has(t, reader, "page")
		time.Sleep(410 * time.Millisecond)
		testkit.Equal(t, "there", has(t, reader, "page"), true)
	})
}
