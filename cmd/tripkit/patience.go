package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/waiting"
)

// patience sits out the failures of a database without which a run cannot go on.
type patience struct {
	run     context.Context
	limit   time.Duration
	console *console
	waiting atomic.Int64 // calls, so that an outage is announced once
}

const askEvery = 250 * time.Millisecond

// persist calls try until it succeeds, the limit has passed, or ctx or the run has ended.
func (p *patience) persist(ctx context.Context, try func() error) error {
	giveUp := time.Now().Add(p.limit)
	err := try()
	if err == nil || ctx.Err() != nil || p.run.Err() != nil {
		return err
	}
	if p.waiting.Add(1) == 1 {
		p.console.warn(fmt.Errorf("%w; trying again for up to %v", err, p.limit))
	}
	defer p.waiting.Add(-1)
	for err != nil && ctx.Err() == nil && time.Now().Before(giveUp) && waiting.Sleep(p.run, askEvery) == nil {
		err = try()
	}
	return err
}

// A patientSet repeats calls rather than requests, so an outage fetches no page twice.
type patientSet struct {
	dedupe.Set
	patience *patience
}

func (s patientSet) Claim(ctx context.Context, fp dedupe.Fingerprint, owner dedupe.Owner) (verdict dedupe.Verdict, err error) {
	err = s.patience.persist(ctx, func() (err error) {
		verdict, err = s.Set.Claim(ctx, fp, owner)
		return err
	})
	return verdict, err
}

func (s patientSet) Mark(ctx context.Context, fps []dedupe.Fingerprint, ttl time.Duration) error {
	return s.patience.persist(ctx, func() error { return s.Set.Mark(ctx, fps, ttl) })
}
