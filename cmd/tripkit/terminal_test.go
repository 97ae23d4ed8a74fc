package main

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/internal/testkit"
)

// onTerminal returns what the command wrote to a real one.
func (s shell) onTerminal(code int, args ...string) string {
	p := s.command(args...)
	p.Stdout, p.Stderr = nil, nil
	terminal := testkit.Must(pty.StartWithSize(p.Cmd, &pty.Winsize{Rows: 24, Cols: 100}))
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // it ends in EIO
	p.exits(code)
	return string(shown)
}

func TestOnlyATerminalGetsABar(t *testing.T) {
	sh, site := newShell(t), serve(t, echo)
	args := []string{"fetch", "--rate", "20", "--input", sh.write("list", site.list(20))}
	shown := sh.onTerminal(0, args...)
	for _, want := range []string{"/20 done", "s left", "20 fetched"} {
		testkit.Equal(t, want, strings.Contains(shown, want), true)
	}
	sh.run(0, args...).hid("\r").hid(" done")
	testkit.Equal(t, "with no URLs", strings.Contains(sh.onTerminal(2, "fetch"), "no URLs"), true)
}

func TestTheBarCountsOnlyRealWorkInItsRate(t *testing.T) {
	counters := tripkit.Counters{Hits: 3, Revalidations: 4, Retries: 2}
	testkit.Equal(t, "the bar", bar(500, 400, 1000, 10*time.Second, counters), "[========        ] 500/1000 done  10.0/s  7 hits  2 retries  50s left")
	testkit.Equal(t, "with no total", bar(5, 0, 0, time.Second, counters), "5 done  5.0/s  7 hits  2 retries")
}

func TestAServerCannotPutControlCodesOnTheTerminal(t *testing.T) {
	sh := newShell(t)
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			testkit.Answer(w, http.StatusFound, "Location: /page?\u009b2J\u202e")
		case "/garbage":
			conn, _, _ := http.NewResponseController(w).Hijack()
			io.WriteString(conn, "\x1b[2J\u009b\r\n\r\n")
			conn.Close()
		default:
			testkit.Answer(w, http.StatusOK, "Cache-Control: max-age=60", "X-Note: \u009b2J\x9b\u202e")
			io.WriteString(w, "text\x1b[2J\a\u009b")
		}
	})
	shown := sh.onTerminal(1, "fetch", "-v", "--attempts", "1", "--cache", "c", site.URL, site.URL+"/plain", site.URL+"/garbage")
	for _, args := range []string{"ls", "ls --json", "show " + site.URL + "/plain", "show --json " + site.URL + "/plain", "show --body " + site.URL + "/plain"} {
		shown += sh.onTerminal(0, strings.Fields("cache --cache c "+args)...)
	}
	for _, code := range []string{"\x1b", "\a", "\x9b", "\u202e"} {
		testkit.Equal(t, "a raw "+escapeControls(code), strings.Contains(shown, code), false)
	}
	testkit.Equal(t, "the header, escaped", strings.Contains(shown, `X-Note: \u009b2J`), true)
	testkit.Equal(t, "the body in a pipe", sh.run(0, "cache", "show", "--cache", "c", "--body", site.URL+"/plain").stdout.String(), "text\x1b[2J\a\u009b")
}
