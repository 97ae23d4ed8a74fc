package urllist

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"tripkit.example/tripkit/internal/testkit"
)

func readAll(list io.Reader) string {
	var results []string
	for entry, err := range Read(list) {
		if err != nil {
			results = append(results, err.Error())
		} else {
			results = append(results, fmt.Sprint(entry.Line, " ", entry.URL))
		}
	}
	return strings.Join(results, "\n")
}

func TestListsAreReadAsPeopleSaveThem(t *testing.T) {
	const list = "# pages\nhttp://h/a\n\nhttps://h/café?q=é#top # the menu\n"
	const want = "2 http://h/a\n4 https://h/caf%C3%A9?q=%C3%A9#top"
	utf16 := func(order unicode.Endianness) string {
		return testkit.Must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(list, "\n", "\r\n")))
	}
	for name, saved := range map[string]string{
		"plain":            list,
		"CRLF":             strings.ReplaceAll(list, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(list, "\n", "\r"),
		"no last break":    strings.TrimSpace(list),
		"byte order mark":  "\ufeff" + list,
		"joined files":     strings.ReplaceAll(list, "\n", "\n\ufeff"),
		"stray spaces":     strings.ReplaceAll(list, "\n", " \u00a0\n\t\u200b"),
		"UTF-16, little":   utf16(unicode.LittleEndian),
		"UTF-16, big":      utf16(unicode.BigEndian),
		"Latin-1 comments": strings.ReplaceAll(list, "menu", "caf\xe9"),
	} {
		testkit.Equal(t, name, readAll(strings.NewReader(saved)), want)
		testkit.Equal(t, name+", a byte at a time", readAll(iotest.OneByteReader(strings.NewReader(saved))), want)
	}
}

func TestTypedURLsBecomeSendable(t *testing.T) {
	for typed, want := range map[string]string{
		"http://h/my file.pdf?q=a b": "/my%20file.pdf?q=a%20b",
		"http://h/a%2Fb/é":           "/a%2Fb/%C3%A9",
		"http://h/?q=100%&l[]=a+b":   "/?q=100%&l[]=a+b",
		"http://h/a#50%":             "/a",
		"HTTP://bücher.example":      "/",
		"http://h/?to=http://other/": "/?to=http://other/",
	} {
		testkit.Equal(t, typed, testkit.Must(Parse(typed)).RequestURI(), want)
	}
}

func TestBadLinesAreNamedWithoutSecretsAndTheRestGoOn(t *testing.T) {
	for line, want := range map[string]error{
		"example.com/?key=hunter2":                 errScheme,
		"ftp://ann:hunter2@h/":                     errScheme,
		"http:///hunter2":                          errNoHost,
		"http://:80/":                              errNoHost,
		"http://ann:hunter2/x@h/":                  errMalformed,
		"http://h/%hunter2":                        errEscape,
		"http://h/a\thunter2":                      errControl,
		"http://h/\x1b[2J":                         errControl,
		"http://h/a, http://h/b":                   errTwoURLs,
		"http://h/caf\xe9":                         errEncoding,
		"h\x00t\x00t\x00p\x00":                     errEncoding,
		"http://h/" + strings.Repeat("a", MaxLine): errTooLong,
	} {
		got := readAll(strings.NewReader("http://h/1\n" + line + "\nhttp://h/3"))
		testkit.Equal(t, "the results", got, fmt.Sprintf("1 http://h/1\nline 2: %v\n3 http://h/3", want))
	}
}

func TestTheLongestLineIsRead(t *testing.T) {
	line := "http://h/" + strings.Repeat("a", MaxLine-len("http://h/"))
	testkit.Equal(t, "the result", readAll(strings.NewReader(line+"\r\n")), "1 "+line)
}

func TestAReadErrorEndsTheListWithoutItsHalfLine(t *testing.T) {
	list := io.MultiReader(strings.NewReader("http://h/1\nhttp://h/cu"), iotest.ErrReader(errors.New("broken")))
	testkit.Equal(t, "the results", readAll(list), "1 http://h/1\nreading line 2: broken")
}

func TestALineIsYieldedBeforeTheNextArrives(t *testing.T) {
	list, writer := io.Pipe()
	go io.WriteString(writer, "http://h/1\r")
	for entry, err := range Read(list) {
		testkit.Equal(t, "the error", err, nil)
		testkit.Equal(t, "the first URL", entry.Text, "http://h/1")
		return
	}
	t.Error("nothing was yielded")
}

func TestAHugeLineIsNotHeldInMemory(t *testing.T) {
	list := strings.NewReader(strings.Repeat("a", 16<<20))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	testkit.Equal(t, "the result", readAll(list), "line 1: longer than 64 KiB")
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 1<<20 {
		t.Errorf("%d bytes were allocated", after.TotalAlloc-before.TotalAlloc)
	}
}
