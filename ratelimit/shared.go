package ratelimit

import (
	"context"
	"time"

	"golang.org/x/time/rate"
)

// Shared holds the state through which a fleet of workers keeps to one rate and
// obeys one pause. Its methods are called from many goroutines.
//
// Only durations cross this interface, so an implementation measures them on one
// clock of its own and the workers' clocks need not agree. It must return when
// ctx ends, and should let the state of an idle key expire.
//
// After an error the layer emits [transport.EventLimitError], keeps to its local
// rate alone, and tries again a second later.
type Shared interface {
	// Reserve does the first of these that applies, atomically:
	//
	//   - If turn.Key is paused for turn.Account, it books nothing and returns
	//     the rest of the pause, with Paused set.
	//   - If turn.Rate is rate.Inf, it books nothing and returns a zero Booking.
	//   - It books the next free slot of turn.Key, whatever the account, and
	//     returns the time until that slot. Slots are those of a token bucket
	//     that starts full, holds turn.Burst and refills at turn.Rate, as with
	//     [rate.Limiter.Reserve].
	//
	// A worker has one booking for a key and account at a time, and never returns one.
	Reserve(ctx context.Context, turn Turn) (Booking, error)

	// Pause pauses key for account, until length from now. It never shortens a
	// pause, and leaves other accounts alone. length is above 0 and at most 24 hours.
	Pause(ctx context.Context, key, account string, length time.Duration) error
}

// A Turn is what one request asks of a [Shared]. It holds no secret.
type Turn struct {
	// Key is a host, or a hash of what [Config.Key] returned.
	Key string
	// Account is a hash of the credentials, in hex, or "" if there are none.
	// "" is an account like any other.
	Account string
	// Rate is that of the whole fleet. It is above 0, and rate.Inf if none is set.
	Rate rate.Limit
	// Burst is at least 1.
	Burst int
}

// A Booking answers a [Turn]. The zero Booking means "go now".
type Booking struct {
	// Wait is the time until the slot, or until the pause ends.
	Wait time.Duration
	// Paused is set if no slot was booked because of a pause.
	Paused bool
}
