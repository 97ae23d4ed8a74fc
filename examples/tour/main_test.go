package main

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"tripkit.example/tripkit/internal/testkit"
)

func TestTheStackLosesFewerVisitsWithFewerRequests(t *testing.T) {
	var out strings.Builder
	if err := tour(&out); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"visits lost", "requests at the site"} {
		row := regexp.MustCompile(name + ` +(\d+) +(\d+)`).FindStringSubmatch(out.String())
		if row == nil || testkit.Must(strconv.Atoi(row[2])) >= testkit.Must(strconv.Atoi(row[1])) {
			t.Errorf("%s:\n%s", name, &out)
		}
	}
}
