package sqlitestore_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/contrib/sqlitestore"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/testkit"
)

func TestFilesArePrivateAndPathsStayText(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has neither these modes nor these names")
	}
	dir := filepath.Join(t.TempDir(), "new é")
	for _, name := range []string{"a?mode=memory&_pragma=x", "b%41#c", ":memory:", "empty"} {
		path := filepath.Join(dir, name)
		if name == "empty" {
			dbtest.Check(t, os.WriteFile(path, nil, 0o644))
		}
		dbtest.Check(t, open(t, path, sqlitestore.Config{}).Set("").Mark(t.Context(), dbtest.Fingerprints("", 1), 0))
		for _, suffix := range []string{"", "-wal", "-shm"} {
			testkit.Equal(t, name+suffix, testkit.Must(os.Stat(path+suffix)).Mode(), 0o600)
		}
	}
	testkit.Equal(t, "the folder", testkit.Must(os.Stat(dir)).Mode().Perm(), 0o700)
	testkit.Equal(t, "files", len(testkit.Must(os.ReadDir(dir))), 12)
}

func TestAFileThatIsNotOursIsLeftAlone(t *testing.T) {
	text := func(content []byte) func(string) {
		return func(path string) { dbtest.Check(t, os.WriteFile(path, content, 0o644)) }
	}
	database := func(statements string) func(string) {
		return func(path string) { execAndClose(t, path, statements) }
	}
	for name, create := range map[string]func(path string){
		"one byte":        text([]byte("\n")),
		"a list":          text(bytes.Repeat([]byte("http://127.0.0.1/\n"), 500)),
		"a database":      database("CREATE TABLE notes (text)"),
		"one in WAL mode": database("PRAGMA journal_mode = WAL; CREATE TABLE notes (text)"),
		"one with an ID":  database("PRAGMA application_id = 7"),
	} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			create(path)
			expectRefusal(t, path, sqlitestore.ErrForeignFile)
		})
	}
	if _, err := sqlitestore.Open(t.TempDir(), sqlitestore.Config{}); !errors.Is(err, sqlitestore.ErrForeignFile) {
		t.Errorf("a folder: got %v", err)
	}
}

func TestANewerSchemaIsRefusedAndLeftAlone(t *testing.T) {
	path := newPath(t)
	db := open(t, path, sqlitestore.Config{})
	execAndClose(t, path, "UPDATE tripkit_meta SET version = 2")
	if err := db.Set("").Mark(t.Context(), dbtest.Fingerprints("", 1), 0); !errors.Is(err, cache.ErrNewerFormat) {
		t.Errorf("a write after another process upgraded the file: got %v", err)
	}
	dbtest.Check(t, db.Close())
	expectRefusal(t, path, cache.ErrNewerFormat)
}

func execAndClose(t *testing.T, path, statements string) {
	handle := connect(t, path)
	testkit.Must(handle.Exec(statements))
	dbtest.Check(t, handle.Close())
}

func expectRefusal(t *testing.T, path string, want error) {
	t.Helper()
	before, mode := testkit.Must(os.ReadFile(path)), testkit.Must(os.Stat(path)).Mode()
	_, err := sqlitestore.Open(path, sqlitestore.Config{})
	dbtest.Names(t, err, path)
	testkit.Equal(t, "the kind of error", errors.Is(err, want), true)
	testkit.Equal(t, "unchanged", bytes.Equal(testkit.Must(os.ReadFile(path)), before), true)
	testkit.Equal(t, "the mode", testkit.Must(os.Stat(path)).Mode(), mode)
	testkit.Equal(t, "files", len(testkit.Must(os.ReadDir(filepath.Dir(path)))), 1)
}
