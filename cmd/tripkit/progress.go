package main

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"tripkit.example/tripkit"
)

// progress counts outcomes, draws them on a terminal, and sums them up at the end.
type progress struct {
	console *console
	kit     *tripkit.Kit
	start   time.Time
	counts  [busy]atomic.Int64
	total   atomic.Int64 // 0 while it is not known

	stop    chan struct{}
	drawing sync.WaitGroup
}

func startProgress(console *console, kit *tripkit.Kit, in input) *progress {
	p := &progress{console: console, kit: kit, start: time.Now(), stop: make(chan struct{})}
	if isTerminal(console.err) {
		go func() { p.total.Store(in.count()) }()
		p.drawing.Go(p.draw)
	}
	return p
}

func (p *progress) add(o outcome) { p.counts[o].Add(1) }

func (p *progress) anyFailed() bool { return p.counts[failed].Load()+p.counts[badURL].Load() > 0 }

func (p *progress) draw() {
	defer p.console.showBar("")
	for tick := time.Tick(100 * time.Millisecond); ; {
		var done int64
		for i := range p.counts {
			done += p.counts[i].Load()
		}
		p.console.showBar(bar(done, p.counts[seenBefore].Load(), p.total.Load(), time.Since(p.start), p.kit.Counters()))
		select {
		case <-tick:
		case <-p.stop:
			return
		}
	}
}

// bar leaves skipped URLs out of the rate, or a resumed run would seem nearly over.
func bar(done, skipped, total int64, elapsed time.Duration, counters tripkit.Counters) string {
	const width = 16
	rate := float64(done-skipped) / max(elapsed.Seconds(), 0.1)
	figures := fmt.Sprintf("%.1f/s  %d hits  %d retries", rate, counters.Hits+counters.Revalidations, counters.Retries)
	if total < max(done, 1) {
		return fmt.Sprintf("%d done  %s", done, figures)
	}
	if rate > 0 {
		figures += fmt.Sprintf("  %v left", time.Duration(float64(total-done)/rate)*time.Second)
	}
	return fmt.Sprintf("[%-*s] %d/%d done  %s", width, strings.Repeat("=", int(width*done/total)), done, total, figures)
}

func (p *progress) finish() {
	close(p.stop)
	p.drawing.Wait()
	c := p.kit.Counters()
	p.console.note("%d fetched, %d failed, %d seen before, %d bad URLs in %v; %d hits, %d revalidated, %s saved, %d retries, %d pauses",
		p.counts[fetched].Load(), p.counts[failed].Load(), p.counts[seenBefore].Load(), p.counts[badURL].Load(),
		time.Since(p.start).Round(time.Millisecond),
		c.Hits, c.Revalidations, humanize.IBytes(uint64(c.BytesSaved)), c.Retries, c.Pauses)
}
