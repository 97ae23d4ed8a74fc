package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tripkit.example/tripkit/internal/testkit"
)

func TestATildeThatTheShellLeftIsTheHomeFolder(t *testing.T) {
	sh, home := newShell(t), newShell(t)
	home.write("list", serve(t, echo).list(1))
	p := sh.command("fetch", "--input=~/list", "--cache=sqlite:~/db", "--seen=~/seen", "--save=~/pages", "--out=~/out")
	p.Env = append(p.Env, "HOME="+home.dir)
	p.start().exits(0)
	testkit.Equal(t, "files elsewhere", len(sh.files()), 0)
	testkit.Equal(t, "pages", distinctURLs(parseResults(t, home.read("out"))), 1)
}

func TestTheListOnStandardInputIsNotWrittenTo(t *testing.T) {
	sh := newShell(t)
	list := testkit.Must(os.Open(filepath.Join(sh.dir, sh.write("list", serve(t, echo).list(1)))))
	defer list.Close()
	p := sh.command("fetch", "--out", "list")
	p.Stdin = list
	p.start().exits(2).said("--out names the file")
}

func TestLookingIntoAnEmptyFileMakesNoDatabaseOfIt(t *testing.T) {
	sh := newShell(t)
	sh.write("db", "")
	sh.run(1, "seen", "--seen", "sqlite:db", "count").said("is empty")
	sh.run(1, "cache", "--cache", "sqlite:db", "stats").said("is empty")
	testkit.Equal(t, "the file", sh.read("db"), "")
}

func TestAnImportThatWaitsForInputCanBeInterrupted(t *testing.T) {
	p := newShell(t).command("seen", "--seen", "s", "import")
	list := testkit.Must(p.StdinPipe())
	p.start()
	testkit.Must(io.WriteString(list, strings.Repeat("# more than a pipe holds\n", 1<<15)))
	if err := p.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	p.exits(exitInterrupted)
}
