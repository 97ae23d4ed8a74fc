//go:build unix

package diskstore_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/cache/diskstore"
	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

// child returns a process that runs the calling test again, in which childDir is dir.
func child(t *testing.T, dir string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "DISKSTORE_CHILD="+dir, "GORACE=atexit_sleep_ms=0")
	return cmd
}

var childDir = os.Getenv("DISKSTORE_CHILD")

func runChild(t *testing.T, dir string) string {
	out, err := child(t, dir).CombinedOutput()
	if err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	return string(out)
}

// Each version of an entry has its own body, and says which in its metadata.
var versions = [][]byte{storetest.Body(0, 100), storetest.Body(1, 50<<10), storetest.Body(2, 400<<10), storetest.Body(3, 1200<<10)}

func putSome(t *testing.T, store cache.Store, random *rand.Rand) *cache.Entry {
	version := random.IntN(len(versions))
	e := storetest.Entry(fmt.Sprint(random.IntN(4)), []string{"", "ann"}[random.IntN(2)], fmt.Sprint(random.IntN(2)), fmt.Sprint("X-Version: ", version))
	return storetest.Put(t, store, e, versions[version])
}

// checkAll fails on any wrong body, and on any damage that is not excused.
func checkAll(t *testing.T, store cache.Store, excused error) (read int) {
	for i := range 8 {
		variants, err := store.Lookup(t.Context(), storetest.Entry(fmt.Sprint(i/2), []string{"", "ann"}[i%2], "").Key)
		if err != nil && !errors.Is(err, excused) {
			t.Error(err)
		}
		for _, e := range variants {
			want := versions[testkit.Must(strconv.Atoi(e.Header().Get("X-Version")))]
			body, err := storetest.Read(t, store, e, 0)
			if !errors.Is(err, cache.ErrGone) && !bytes.Equal(body, want) || e.Body != nil && !bytes.Equal(e.Body, want) {
				t.Errorf("got %d wrong bytes, %v", len(body), err)
			}
			read++
		}
	}
	return read
}

func TestAHundredKillsInMidWrite(t *testing.T) {
	if childDir != "" {
		store, random := open(t, childDir, noMemory), rand.New(rand.NewPCG(uint64(os.Getpid()), 0))
		fmt.Println("writing")
		for range 5000 {
			e := putSome(t, store, random)
			if _ = store.Update(t.Context(), e); random.IntN(3) == 0 { // a new entry is not written like a replacement
				_ = store.Invalidate(t.Context(), e.Key.Resource)
			}
		}
		return
	}
	dir, random, read := t.TempDir(), rand.New(rand.NewPCG(1, 2)), 0
	for range 100 {
		writer := child(t, dir)
		lines := bufio.NewScanner(testkit.Must(writer.StdoutPipe()))
		if err := writer.Start(); err != nil {
			t.Fatal(err)
		}
		for lines.Scan() && lines.Text() != "writing" {
			continue
		}
		time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
		_ = writer.Process.Kill()
		_ = writer.Wait()
		read += checkAll(t, open(t, dir, noMemory), nil)
	}
	if read == 0 {
		t.Error("nothing was ever stored")
	}
	t.Logf("%d bodies read back, %d spools cut short", read, len(entryFiles(dir+"/tripkit/v1/tmp")))
}

func TestFourProcessesShareAFolder(t *testing.T) {
	config := diskstore.Config{MaxBytes: 4 << 20}
	if childDir != "" {
		store, random := open(t, childDir, config), rand.New(rand.NewPCG(uint64(os.Getpid()), 0))
		for range 100 {
			switch e := putSome(t, store, random); random.IntN(4) {
			case 0:
				_ = store.Update(t.Context(), e)
			case 1:
				_ = store.Invalidate(t.Context(), e.Key.Resource)
			}
			checkAll(t, store, cache.ErrCorrupt) // a read may overlap an update
		}
		return
	}
	dir, done := t.TempDir(), make(chan string)
	for range 4 {
		go func() { done <- runChild(t, dir) }()
	}
	for range 4 {
		<-done
	}
	store := open(t, dir, config)
	putSome(t, store, rand.New(rand.NewPCG(1, 2)))
	if read := checkAll(t, store, nil); read == 0 || bytesIn(dir) > 2*config.MaxBytes {
		t.Errorf("%d entries and %d bytes are left", read, bytesIn(dir))
	}
}

func TestAFullDiskFailsNoResponse(t *testing.T) {
	if childDir == "" {
		dir := t.TempDir()
		runChild(t, dir)
		testkit.Equal(t, "files left", len(entryFiles(dir)), 0)
		return
	}
	_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 50 << 10, Max: 50 << 10})
	for _, size := range []int{60 << 10, 1 << 20} { // one fails at the commit, and one on the way
		body := storetest.Body(1, size)
		stack := cacheOn(open(t, childDir, noMemory), serveBody(t, body))
		expect(t, stack, transport.CacheMiss, body)
		expect(t, stack, transport.CacheMiss, body)
	}
}

func TestTheLargestBodyNeedsLittleMemory(t *testing.T) {
	const size = 512 << 20
	if childDir == "" {
		out := runChild(t, t.TempDir())
		t.Log(out[strings.Index(out, "\n")+1 : strings.Index(out, "---")])
		return
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		for sent := 0; sent < size; sent += 1 << 20 {
			_, _ = w.Write(versions[3][sent>>20:][:1<<20])
		}
	}))
	defer server.Close()
	stack, sums := cacheOn(open(t, childDir, diskstore.Config{}), nil), map[uint32]bool{}
	for _, outcome := range []transport.CacheOutcome{transport.CacheMiss, transport.CacheHit} {
		resp := testkit.Must(stack.RoundTrip(testkit.Get(t.Context(), server.URL)))
		sum := crc32.NewIEEE()
		testkit.Equal(t, "bytes", testkit.Must(io.Copy(sum, resp.Body)), size)
		testkit.Equal(t, "outcome", transport.ReportOf(resp).Cache, outcome)
		resp.Body.Close()
		sums[sum.Sum32()] = true
	}
	testkit.Equal(t, "distinct bodies", len(sums), 1)

	// Linux only. Its getrusage would count the parent's peak too.
	if status, err := os.ReadFile("/proc/self/status"); err == nil {
		_, peak, _ := strings.Cut(string(status), "VmHWM:")
		kib := testkit.Must(strconv.Atoi(strings.Fields(peak)[0]))
		if t.Logf("peak RSS %d MiB", kib>>10); kib > 64<<10 {
			t.Fail()
		}
	}
}
