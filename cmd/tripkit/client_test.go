package main

import (
	"errors"
	"io"
	"net/http"
	"os"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/testkit"
)

func TestABodyThatWasCutForStallingNeverEndsCleanly(t *testing.T) {
	testkit.EachProtocol(t, func(t *testing.T, protocol testkit.Protocol) {
		base := testkit.Serve(t, protocol, func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "page") })
		watch := stallWatch{link.To(testkit.Overtaking(base)), time.Minute}
		if page, err := testkit.Try(watch, testkit.Get(t.Context(), "http://site.test/")); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("got %q, %v", page.Text, err)
		}
	})
}
