package dedupe_test

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
)

func numbered(n int) (fp dedupe.Fingerprint) {
	binary.LittleEndian.PutUint64(fp[:], uint64(n))
	return fp
}

func mark(t *testing.T, set dedupe.Set, n int, ttl time.Duration) {
	check(t, set.Mark(t.Context(), []dedupe.Fingerprint{numbered(n)}, ttl))
}

func has(t *testing.T, set dedupe.Set, n int) bool {
	return testkit.Must(set.Has(t.Context(), numbered(n)))
}

func count(t *testing.T, set dedupe.Set) int { return int(testkit.Must(set.Count(t.Context()))) }

// TestChildMarksUntilItIsKilled also churns one mark, so that kills meet compactions.
func TestChildMarksUntilItIsKilled(t *testing.T) {
	path := os.Getenv("SEEN_FILE")
	if path == "" {
		t.Skip("only as the child of another test")
	}
	set := openFile(t, path)
	for n := count(t, set); ; n++ {
		mark(t, set, n, 0)
		fmt.Println(n)
		for range 50 {
			mark(t, set, 0, 0)
		}
	}
}

func TestMarksSurviveKillsAndASecondWriterIsRefused(t *testing.T) {
	path, random := seenPath(t), rand.New(rand.NewPCG(5, 5))
	for range 20 {
		child := exec.CommandContext(t.Context(), testkit.Must(os.Executable()), "-test.run=TestChildMarksUntilItIsKilled")
		child.Env = append(os.Environ(), "SEEN_FILE="+path)
		lines := bufio.NewScanner(testkit.Must(child.StdoutPipe()))
		check(t, child.Start())
		last := 0
		for killAfter := 1 + random.IntN(200); lines.Scan(); killAfter-- {
			if last = testkit.Must(strconv.Atoi(lines.Text())); killAfter == 0 {
				_, err := dedupe.OpenFile(path)
				wantError(t, err, dedupe.ErrLocked)
				check(t, child.Process.Kill())
			}
		}
		_ = child.Wait()
		set := testkit.Must(dedupe.LoadFile(path))
		for n := range last + 1 {
			if !has(t, set, n) {
				t.Fatalf("mark %d of %d was lost", n, last)
			}
		}
	}
}

func TestATornOrDamagedFileKeepsItsOtherMarks(t *testing.T) {
	const header, record = 16, 24
	path := seenPath(t)
	set := openFile(t, path)
	for n := range 3 {
		mark(t, set, n, 0)
	}
	check(t, set.Close())
	whole := testkit.Must(os.ReadFile(path))
	reopened := func(content []byte) int {
		check(t, os.WriteFile(path, content, 0o600))
		set := openFile(t, path)
		mark(t, set, 99, 0)
		check(t, set.Close())
		return count(t, testkit.Must(dedupe.LoadFile(path))) - 1
	}
	for size := 0; size <= len(whole); size += 5 {
		testkit.Equal(t, fmt.Sprint("marks in the first bytes, ", size), reopened(whole[:size]), max(size-header, 0)/record)
	}
	whole[header+1] ^= 1
	testkit.Equal(t, "marks after a flipped bit", reopened(whole), 2)
}

func TestTheFileCompactsItselfAndRemembersExpiryAndForgetting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := seenPath(t)
		set := openFile(t, path)
		for n := range 50_000 {
			mark(t, set, n%100, time.Duration(n%2)*time.Hour)
		}
		testkit.Must(set.Forget(t.Context(), numbered(0)))
		check(t, set.Close())
		if size := testkit.Must(os.Stat(path)).Size(); size > 120_000 {
			t.Errorf("100 marks take %d bytes", size)
		}
		testkit.Equal(t, "marks", count(t, testkit.Must(dedupe.LoadFile(path))), 99)
		time.Sleep(2 * time.Hour)
		testkit.Equal(t, "marks, later", count(t, openFile(t, path)), 49)
	})
}

func TestAnyOtherFileIsRefusedAndLeftAlone(t *testing.T) {
	for content, want := range map[string]error{
		"https://example.com/\n": dedupe.ErrNotSeenFile, "x": dedupe.ErrNotSeenFile, "\x89tripkit seen 2\nmore": dedupe.ErrNewerFormat,
	} {
		path := seenPath(t)
		check(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := dedupe.OpenFile(path)
		wantError(t, err, want)
		testkit.Equal(t, "the content", string(testkit.Must(os.ReadFile(path))), content)
		testkit.Equal(t, "files", len(testkit.Must(os.ReadDir(filepath.Dir(path)))), 1)
	}
}

// The file pins the layout and the fingerprints that users have stored.
func TestFormat1Opens(t *testing.T) {
	guard := guardOf(dedupe.GuardConfig{Set: testkit.Must(dedupe.LoadFile("testdata/format1.seen"))})
	for spec, want := range map[string]bool{
		"https://example.com/": true, "https://bücher.example/a b?z=1&a=2": true, "https://example.com/forgotten": false,
		"https://example.com/me|Authorization: Bearer ann": true, "https://example.com/me": false,
	} {
		parts := strings.Split(spec, "|")
		testkit.Equal(t, spec, testkit.Must(guard.Has(testkit.Get(t.Context(), parts[0], parts[1:]...))), want)
	}
}
