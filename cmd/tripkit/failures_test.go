package main

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"tripkit.example/tripkit/internal/testkit"
)

func TestAnAnswerThatLeavesThePageUnknownIsAFailure(t *testing.T) {
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		status, header, _ := strings.Cut(r.URL.Path[1:], ",")
		testkit.Answer(w, testkit.Must(strconv.Atoi(status)), strings.Fields(header)...)
	})
	for answer, code := range map[string]int{"403,Retry-After:3600": 1, "407": 1, "408": 1, "403": 0, "404": 0} {
		newShell(t).run(code, "fetch", "--attempts", "1", site.URL+"/"+answer).said(strconv.Itoa(code) + " failed")
	}
}
