// Tour sends the same work to a slow, flaky, throttling site on loopback, once
// through a bare client and once through tripkit, and prints what it counted.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"text/tabwriter"
	"time"

	"tripkit.example/tripkit"
)

const (
	pages   = 50
	workers = 8
	// Each page is wanted twice in a row, as when two pages link to it, in each of two passes.
	visits = pages * 2 * 2
)

type outcome struct {
	load
	delivered int
	took      time.Duration
}

func main() {
	if err := tour(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func tour(out io.Writer) error {
	kit, err := tripkit.New(tripkit.Config{})
	if err != nil {
		return err
	}
	defer kit.Close()

	fmt.Fprintf(out, "%d workers make %d visits to %d pages. The site takes 50 ms, fails one request\n", workers, visits, pages)
	fmt.Fprint(out, "in seven, and allows 40 a second. tripkit runs on its defaults.\n\n")
	bare, stacked := visitAll(&http.Client{}), visitAll(kit.Client(nil))

	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	row := func(name string, a, b any) { fmt.Fprintf(table, "%s\t%v\t%v\n", name, a, b) }
	row("", "bare client", "tripkit")
	row("visits that got their page", bare.delivered, stacked.delivered)
	row("visits lost", visits-bare.delivered, visits-stacked.delivered)
	row("requests at the site", bare.requests, stacked.requests)
	row("  refused with 429", bare.refused, stacked.refused)
	row("  failed with 503", bare.failed, stacked.failed)
	row("KiB downloaded", bare.bytes>>10, stacked.bytes>>10)
	row("time", bare.took, stacked.took)
	if err := table.Flush(); err != nil {
		return err
	}
	counted := kit.Counters()
	_, err = fmt.Fprintf(out, "\nHow: cache hits %d, shared fetches %d, retries %d, pauses %d.\n",
		counted.Hits, counted.Coalesced, counted.Retries, counted.Pauses)
	return err
}

func visitAll(client *http.Client) outcome {
	s, start := startSite(), time.Now()
	var next, delivered atomic.Int64
	var crew sync.WaitGroup
	for range workers {
		crew.Go(func() {
			for visit := next.Add(1) - 1; visit < visits; visit = next.Add(1) - 1 {
				if arrives(client, s.URL, fmt.Sprint("/page/", visit/2%pages)) {
					delivered.Add(1)
				}
			}
		})
	}
	crew.Wait()
	return outcome{s.stop(), int(delivered.Load()), time.Since(start).Round(100 * time.Millisecond)}
}

func arrives(client *http.Client, origin, path string) bool {
	resp, err := client.Get(origin + path)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return err == nil && string(body) == page(path)
}
