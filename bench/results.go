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
		contender := strings.ReplaceAll(string(parts[len(parts)-1][1:]), "_", " ")
		i := slices.IndexFunc(rows, func(row *Row) bool { return row.Name == name })
		if i < 0 {
			i, rows = len(rows), append(rows, &Row{Name: name, runs: map[string][]sample{}})
		}
		var s sample
		s.seconds, _ = result.Value("sec/op")
		s.allocations, _ = result.Value("allocs/op")
		if steps, batched := result.Value("steps"); batched {
			s.seconds, s.allocations = s.seconds/steps, s.allocations/steps
		}
		rows[i].runs[contender] = append(rows[i].runs[contender], s)
		if target, ok := result.Value("target"); ok {
			rows[i].Target = target
		}
	}
	if len(rows) == 0 {
		return nil, cmp.Or(reader.Err(), errors.New("no benchmark ran"))
	}
	return rows, reader.Err()
}

func (r *Row) median(contender string) sample {
	runs := slices.SortedFunc(slices.Values(r.runs[contender]), func(a, b sample) int { return cmp.Compare(a.seconds, b.seconds) })
	if len(runs) == 0 {
		return sample{}
	}
	return runs[len(runs)/2]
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
func (r *Row) Ratio() float64 { return r.median(r.fastestPeer()).seconds / r.median(ours).seconds }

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
