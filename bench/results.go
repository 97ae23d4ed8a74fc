package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"
)

// Contenders with any other name are peers.
const (
	ours  = "tripkit"
	floor = "floor"
)

// A benchmark that times a bare client in turns with us gives its figures under this prefix.
const barePrefix = "bare-"

// A Row is one case of one piece of work.
type Row struct {
	Name   string
	Target float64 // the least ratio that we aim for, or 0
	runs   map[string][]sample
}

type sample struct{ seconds, allocations float64 }

func parse(output io.Reader) (rows []*Row, err error) {
	reader := benchfmt.NewReader(output, "go test")
	for reader.Scan() {
		result, ok := reader.Result().(*benchfmt.Result)
		if !ok {
			continue
		}
		work, parts := result.Name.Parts()
		parts = slices.DeleteFunc(parts, func(part []byte) bool { return part[0] == '-' }) // GOMAXPROCS
		name := strings.NewReplacer("/", ", ", "_", " ").Replace(string(work) + string(slices.Concat(parts[:len(parts)-1]...)))
		contender, _, _ := strings.Cut(strings.ReplaceAll(string(parts[len(parts)-1][1:]), "_", " "), "#") // numbers a repeat
		i := slices.IndexFunc(rows, func(row *Row) bool { return row.Name == name })
		if i < 0 {
			i, rows = len(rows), append(rows, &Row{Name: name, runs: map[string][]sample{}})
		}
		rows[i].add(contender, result, "")
		rows[i].add("a bare client", result, barePrefix)
		if target, ok := result.Value("target"); ok {
			rows[i].Target = target
		}
	}
	if len(rows) == 0 {
		return nil, cmp.Or(reader.Err(), errors.New("no benchmark ran"))
	}
	return rows, reader.Err()
}

func (r *Row) add(contender string, result *benchfmt.Result, prefix string) {
	seconds, timed := result.Value(prefix + "sec/op")
	allocations, _ := result.Value(prefix + "allocs/op")
	steps, _ := result.Value("steps")
	if steps = max(steps, 1); timed {
		r.runs[contender] = append(r.runs[contender], sample{seconds / steps, allocations / steps})
	}
}

func (r *Row) median(contender string) sample {
	return middle(r.runs[contender], func(a, b sample) int { return cmp.Compare(a.seconds, b.seconds) })
}

func (r *Row) fastestPeer() (peer string) {
	for name := range r.runs {
		if name != ours && name != floor && (peer == "" || r.median(name).seconds < r.median(peer).seconds) {
			peer = name
		}
	}
	return peer
}

// Ratio is how many times faster we are than the fastest peer, or 0 if there is none.
// It is the median over the rounds, whose runs are close in time.
func (r *Row) Ratio() float64 {
	own, peer := r.runs[ours], r.runs[r.fastestPeer()]
	ratios := make([]float64, min(len(own), len(peer)))
	for i := range ratios {
		ratios[i] = peer[i].seconds / own[i].seconds
	}
	return middle(ratios, cmp.Compare)
}

func middle[T any](values []T, compare func(a, b T) int) (median T) {
	if len(values) > 0 {
		median = slices.SortedFunc(slices.Values(values), compare)[len(values)/2]
	}
	return median
}

// Short reports whether the row misses its target.
func (r *Row) Short() bool { return r.Ratio() < r.Target }

func printTable(w io.Writer, rows []*Row) {
	fmt.Fprintln(w, "| Work | tripkit, µs | Floor, µs | Fastest peer | Peer, µs | Times faster | Target | Allocations, ours | Peer's |")
	fmt.Fprintln(w, "|---|--:|--:|---|--:|--:|--:|--:|--:|")
	for _, r := range rows {
		we, peer := r.median(ours), r.median(r.fastestPeer())
		ratio := figure(r.Ratio())
		if r.Short() {
			ratio = "**" + ratio + " (short)**"
		}
		fmt.Fprintf(w, "| %s | %s | %s | %s | %s | %s | %s | %.0f | %s |\n", r.Name, figure(we.seconds*1e6), figure(r.median(floor).seconds*1e6),
			r.fastestPeer(), figure(peer.seconds*1e6), ratio, figure(r.Target), we.allocations, figure(peer.allocations))
	}
}

// figure has three significant digits, and is empty for what was not measured.
func figure(value float64) string {
	if value == 0 {
		return ""
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}
