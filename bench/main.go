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

func run(rounds int, each time.Duration, only, chart string) error {
	// Whole rounds, unlike -count, spread a slow spell of the machine over all contenders.
	var output bytes.Buffer
	for round := range rounds {
		fmt.Fprintf(os.Stderr, "round %d of %d\n", round+1, rounds)
		test := exec.Command("go", "test", "-run=^$", "-benchmem", "-timeout=0", "-bench="+only, "-benchtime="+each.String(), "tripkit.example/tripkit/bench")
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
