package retry_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/retry"
	"tripkit.example/tripkit/transport"
)

const (
	whole  = "0123456789"
	tagged = `ETag: "1"`
	dated  = "Last-Modified: Fri, 31 Dec 1999 00:00:00 GMT"
)

// file serves ranges of text as net/http does.
func file(text string, lines ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		testkit.AddLines(w.Header(), lines...)
		modified, _ := http.ParseTime(w.Header().Get("Last-Modified"))
		http.ServeContent(w, r, "", modified, strings.NewReader(text))
	}
}

// cutAfter drops the connection once the answer has sent some bytes of its body.
func cutAfter(bytes int, answer http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { answer(&cutter{w, bytes}, r) }
}

type cutter struct {
	http.ResponseWriter
	left int
}

func (c *cutter) Write(p []byte) (int, error) {
	n, err := c.ResponseWriter.Write(p[:min(len(p), c.left)])
	if c.left -= n; n < len(p) {
		testkit.Flush(c.ResponseWriter)
		time.Sleep(time.Microsecond) // or an HTTP/2 reset could overtake the bytes
		testkit.Cut(c.ResponseWriter)
	}
	return n, err
}

func TestACutDownloadGoesOnWhereItStopped(t *testing.T) {
	play(t, func(s *scene) {
		for _, validator := range []string{tagged, dated} {
			good := file(whole, validator)
			s.set(retry.Config{}, cutAfter(4, good), status(503), cutAfter(2, good), good)
			testkit.Equal(s, "the body with "+validator, s.get().Text, whole)
		}
		testkit.Equal(s, "the offset in the event", s.events.Of(transport.EventResumed)[0].Bytes, 4)

		s.set(retry.Config{MaxAttempts: 2}, cutAfter(1, file(whole, tagged)))
		testkit.Equal(s, "a byte at a time, as progress renews the attempts", s.get().Text, whole)

		s.set(retry.Config{}, cutAfter(2, file(whole, tagged)), file(whole, tagged))
		testkit.Equal(s, "the caller's own range", s.get("Range: bytes=2-7").Text, whole[2:8])

		s.set(retry.Config{}, cutAfter(4, saying(200, whole, tagged)), file(whole, tagged))
		testkit.Equal(s, "a body of unknown length", s.get().Text, whole)
	})
}

func TestWhatIsCompressedOnTheFlyIsNotResumed(t *testing.T) {
	play(t, func(s *scene) {
		s.set(retry.Config{}, cutAfter(4, saying(200, whole, tagged, "Content-Encoding: br")),
			saying(206, "efghij", tagged, "Content-Range: bytes 4-9/10", "Content-Encoding: br"))
		got, err := testkit.Try(s.stack, testkit.Get(s.Context(), page))
		testkit.Equal(s, "the body, and whether it failed", fmt.Sprint(got.Text, " ", err != nil), "0123 true")
	})
}

func TestBytesAreNeverSpliced(t *testing.T) {
	play(t, func(s *scene) {
		for name, second := range map[string]http.HandlerFunc{
			"a new version":             file("abcdefghij", `ETag: "2"`),
			"no support for ranges":     saying(200, whole, tagged),
			"an error page":             status(404),
			"an outage":                 status(503),
			"a part of a new version":   saying(206, "efghij", `ETag: "2"`, "Content-Range: bytes 4-9/10"),
			"a part with no validator":  saying(206, "efghij", "Content-Range: bytes 4-9/10"),
			"the wrong offset":          saying(206, "3456789", tagged, "Content-Range: bytes 3-9/10"),
			"another size":              saying(206, "456789x", tagged, "Content-Range: bytes 4-10/11"),
			"another encoding":          saying(206, "efghij", tagged, "Content-Range: bytes 4-9/10", "Content-Encoding: br"),
			"less than the part claims": saying(206, "ef", tagged, "Content-Range: bytes 4-9/10"),
		} {
			s.set(retry.Config{}, cutAfter(4, file(whole, tagged)), second)
			got, err := testkit.Try(s.stack, testkit.Get(s.Context(), page))
			testkit.Equal(s, "after "+name, fmt.Sprint(got.Text, " ", err != nil), "0123 true")
		}
	})
}

func TestWhatCannotBeResumedSafelyIsAReadError(t *testing.T) {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	io.WriteString(packer, whole)
	packer.Close()
	play(t, func(s *scene) {
		for name, first := range map[string]http.HandlerFunc{
			"no validator":              file(whole),
			"a weak tag":                file(whole, `ETag: W/"1"`, dated),
			"a date of this moment":     file(whole, "Last-Modified: "+time.Now().UTC().Format(http.TimeFormat)),
			"a body that was unzipped":  file(packed.String(), tagged, "Content-Encoding: gzip"),
			"a trailer to come":         saying(200, whole, tagged, "Trailer: X-Checksum"),
			"a server without ranges":   saying(200, whole, tagged, "Accept-Ranges: none"),
			"an answer that is not 200": saying(404, whole, tagged),
		} {
			s.set(retry.Config{}, cutAfter(4, first), first)
			_, err := testkit.Try(s.stack, testkit.Get(s.Context(), page))
			testkit.Equal(s, "an error with "+name, err != nil, true)
			s.wantArrivals(name, "[0s]")
		}
		s.set(retry.Config{}, file(whole, tagged))
		s.send(testkit.Request(s.Context(), http.MethodHead, page, nil))
		s.wantArrivals("a HEAD, which is not cut", "[0s]")
	})
}

func TestCloseEndsAReadThatIsWaitingToResume(t *testing.T) {
	play(t, func(s *scene) {
		s.set(retry.Config{}, cutAfter(4, file(whole, tagged)), hang)
		resp := testkit.Must(s.stack.RoundTrip(testkit.Get(s.Context(), page)))
		time.AfterFunc(time.Minute, func() { resp.Body.Close() })
		_, err := io.ReadAll(resp.Body)
		testkit.Equal(s, "an error", err != nil, true)
		testkit.Equal(s, "the time taken", time.Since(s.start), time.Minute)
		synctest.Wait()
	})
}
