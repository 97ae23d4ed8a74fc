package sqlitestore_test

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"testing"

	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/contrib/sqlitestore"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/dedupe/settest"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/testkit"
)

const workerVariable = "SQLITESTORE_TEST_WORKER"

var shared = sqlitestore.Config{MaxBytes: 4 << 20, Timeout: patient, Lease: patient}

func bodyOf(page int) []byte { return storetest.Body(byte(page), page%4*100_000) }

// work stores, marks and prints each page that it can claim, until it is killed.
func work(t *testing.T, path string) {
	db, owner := open(t, path, shared), dedupe.Owner([]byte(rand.Text()))
	for page := range 10_000 {
		fp := settest.Fingerprint(page)
		if testkit.Must(db.Set("").Claim(t.Context(), fp, owner)) == dedupe.Granted {
			storetest.Put(t, db.Cache(), storetest.Entry(fmt.Sprint(page), "", "", fmt.Sprint("X-Page: ", page)), bodyOf(page))
			dbtest.Check(t, db.Set("").Mark(t.Context(), []dedupe.Fingerprint{fp}, 0))
			fmt.Println(page)
		}
	}
}

func TestProcessesShareAFileAndSurviveKills(t *testing.T) {
	if path := os.Getenv(workerVariable); path != "" {
		work(t, path)
		return
	}
	t.Parallel()
	path := newPath(t) // the workers race to create it
	var done sync.Map
	var workers sync.WaitGroup
	for i := range 4 {
		workers.Go(func() {
			for _, page := range runWorker(t, path, 5+5*i) {
				if _, repeated := done.LoadOrStore(page, true); repeated {
					t.Errorf("two processes were granted page %d", page)
				}
			}
		})
	}
	workers.Wait()

	db, handle := open(t, path, shared), connect(t, path)
	for page := range done.Range {
		testkit.Equal(t, "a page is marked", testkit.Must(db.Set("").Has(t.Context(), settest.Fingerprint(page))), true)
	}
	listed := 0
	for e, err := range db.Cache().List(t.Context()) {
		dbtest.Check(t, err)
		want := bodyOf(testkit.Must(strconv.Atoi(e.Header().Get("X-Page"))))
		testkit.Equal(t, "a body is whole", bytes.Equal(testkit.Must(storetest.Read(t, db.Cache(), e, 0)), want), true)
		listed++
	}
	size := number(t, handle, "SELECT sum(weight) FROM tripkit_entries")
	if counted := number(t, handle, "SELECT cache_bytes FROM tripkit_meta"); listed == 0 || counted != size || size > shared.MaxBytes {
		t.Errorf("%d entries take %d bytes, counted as %d", listed, size, counted)
	}
	testkit.Equal(t, "intact", number(t, handle, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1)
}

// runWorker kills a new process once it has reported count pages, and returns all that it reported.
func runWorker(t *testing.T, path string, count int) (pages []int) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Stderr = append(os.Environ(), workerVariable+"="+path), os.Stderr
	lines := bufio.NewScanner(testkit.Must(cmd.StdoutPipe()))
	if err := cmd.Start(); err != nil {
		t.Error(err)
		return nil
	}
	for lines.Scan() {
		if page, err := strconv.Atoi(lines.Text()); err != nil {
			t.Errorf("a worker says: %s", lines.Text())
		} else if pages = append(pages, page); len(pages) == count {
			_ = cmd.Process.Kill()
		}
	}
	if err := cmd.Wait(); len(pages) < count {
		t.Errorf("a worker ended after %d pages: %v", len(pages), err)
	}
	return pages
}
