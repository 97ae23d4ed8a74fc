// Bench times tripkit and its peers on the same work, in the same process, and
// prints the ratios as Markdown.
//
// The work is in this folder's Go benchmarks, named Work/case/contender, so each
// can also be run and profiled with go test.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

func main() {
	rounds := flag.Int("rounds", 5, "how many times to run everything; medians are reported")
	each := flag.Duration("time", 300*time.Millisecond, "how long each contender runs in a round")
	only := flag.String("only", ".", "the benchmarks to run, as for go test -bench")
	chart := flag.String("chart", "", "draw the ratios to this SVG file")
	flag.Parse()
	if err := run(*rounds, *each, *only, *chart); err != nil {
		log.Fatal(err)
	}
}

// passes returns the arguments of each go test. Whole rounds, unlike -count, spread a slow
// spell of the machine over all rows and contenders. But the large caches take too long to
// fill each time. The loopback work needs longer than the rest to show a percent.
func passes(rounds int, each time.Duration, only string) [][]string {
	top, cases, _ := strings.Cut(only, "/")
	apart := func(work string, flags ...string) [][]string {
		if chosen, _ := regexp.MatchString(top, "Benchmark"+work); !chosen { // go test reports a bad pattern
			return nil
		}
		return [][]string{append(flags, "-bench="+strings.TrimSuffix(work+"/"+cases, "/"))}
	}
	round := [][]string{{"-bench=" + only, "-skip=Uncacheable|AtScale", "-benchtime=" + each.String()}}
	round = append(round, apart("UncacheableOverLoopback", "-benchtime="+(25*each).String())...)
	return append(slices.Repeat(round, max(rounds, 0)), apart("AtScale", fmt.Sprint("-scale-rounds=", rounds), "-benchtime="+each.String())...)
}

func run(rounds int, each time.Duration, only, chart string) error {
	var output bytes.Buffer
	all := passes(rounds, each, only)
	for i, selection := range all {
		fmt.Fprintf(os.Stderr, "pass %d of %d\n", i+1, len(all))
		test := exec.Command("go", "test", "tripkit.example/tripkit/bench", "-run=^$", "-benchmem", "-timeout=0")
		test.Args = append(test.Args, selection...)
		test.Stdout, test.Stderr = &output, os.Stderr
		if err := test.Run(); err != nil {
			return fmt.Errorf("%w\n%s", err, &output)
		}
	}
	rows, err := parse(&output)
	if err != nil {
		return err
	}
	printTable(os.Stdout, rows)
	if chart == "" {
		return nil
	}
	var drawing bytes.Buffer
	if err := draw(&drawing, rows); err != nil {
		return err
	}
	return os.WriteFile(chart, drawing.Bytes(), 0o644)
}
