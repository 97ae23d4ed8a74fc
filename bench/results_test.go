package main

import (
	"strings"
	"testing"

	"tripkit.example/tripkit/internal/testkit"
)

func TestARatioIsTheMedianOverRoundsAgainstTheFastestPeer(t *testing.T) {
	rows := testkit.Must(parse(strings.NewReader(`
BenchmarkHit/1_KiB/tripkit-2 1 9000 ns/op 5 target 3 allocs/op
BenchmarkHit/1_KiB/tripkit#01-2 1 2000 ns/op 5 target 3 allocs/op
BenchmarkHit/1_KiB/tripkit-2 1 1000 ns/op 5 target 3 allocs/op
BenchmarkHit/1_KiB/slow_peer-2 1 90000 ns/op 70 allocs/op
BenchmarkHit/1_KiB/quick_peer-2 1 36000 ns/op 40 allocs/op
BenchmarkHit/1_KiB/quick_peer-2 1 7000 ns/op 40 allocs/op
BenchmarkHit/1_KiB/quick_peer-2 1 8000 ns/op 40 allocs/op
BenchmarkHit/1_KiB/floor-2 1 500 ns/op 0 allocs/op
BenchmarkLoopback/tripkit-2 1 100000 ns/op 95000 bare-ns/op 85 bare-allocs/op 0.9 target 88 allocs/op
`)))
	var out strings.Builder
	printTable(&out, rows)
	if err := draw(&out, rows); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"| Hit, 1 KiB | 2 | 0.5 | quick peer | 8 | **4 (short)** | 5 | 3 | 40 |", `d="M400 0H510"`,
		"| Loopback | 100 |  | a bare client | 95 | 0.95 | 0.9 | 88 | 85 |"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%s is not in:\n%s", want, &out)
		}
	}
}
