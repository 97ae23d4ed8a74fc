package pipeline_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/pipeline"
)

// appended returns what a file holds after it was opened and given one item.
func appended(t *testing.T, content string) (string, error) {
	path := filepath.Join(t.TempDir(), "items.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	sink, err := pipeline.OpenJSONLines[string](path)
	if err == nil {
		records := []pipeline.Record[string]{{Item: "<new>"}}
		err = errors.Join(sink.Write(t.Context(), records), sink.Close(), sink.Close())
		testkit.Equal(t, "a write after Close", sink.Write(t.Context(), records), fs.ErrClosed)
	}
	return string(testkit.Must(os.ReadFile(path))), err
}

func TestALineThatWasTornAnywhereIsRemoved(t *testing.T) {
	const first, second = "{\"a\":1}\n", `{"name":"é\n\u00e9","n":-1.5e3,"ok":[true,null]}`
	for size := range len(second) {
		testkit.Equal(t, "after "+second[:size], testkit.Must(appended(t, first+second[:size])), first+"\"<new>\"\n")
	}
}

func TestOtherEndsOfAFile(t *testing.T) {
	for content, kept := range map[string]string{
		"": "", `{"a":1}`: "{\"a\":1}\n", "{}\r\n": "{}\r\n", "{}\n{\"a\x00\x00\x00": "{}\n", "{}\n\"" + strings.Repeat("x", 100_000): "{}\n",
		"\ufeff{\"a\":1}": "\ufeff{\"a\":1}\n",
	} {
		got, err := appended(t, content)
		testkit.Equal(t, "the error", err, nil)
		testkit.Equal(t, "the file", got, kept+"\"<new>\"\n")
	}
	for _, content := range []string{"my notes", "1234567\n123"} {
		got, err := appended(t, content)
		testkit.Equal(t, content+" is refused and left", err != nil && got == content, true)
	}
}
