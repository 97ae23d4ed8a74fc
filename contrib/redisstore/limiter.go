package redisstore

import (
	"cmp"
	"context"
	_ "embed" // for the script
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"tripkit.example/tripkit/ratelimit"
)

// LimiterConfig configures a [Limiter]. A zero field means the default.
type LimiterConfig struct {
	// Prefix begins every key. Workers with the same one share their limits.
	// The default is "tripkit".
	Prefix string
	// Timeout bounds each call, after which the layer keeps to its local rate.
	// The default is half a second.
	Timeout time.Duration
}

// A Limiter is a [ratelimit.Shared] in Redis, whose clock times its slots and
// pauses. It needs no closing.
type Limiter struct{ server server }

var _ ratelimit.Shared = (*Limiter)(nil)

var (
	//go:embed lua/limit.lua
	limitSource string
	limitScript = newScript(limitSource)
)

// NewLimiter returns a Limiter for the Shared field of [ratelimit.Config], which also sets the rate.
func NewLimiter(client redis.UniversalClient, config LimiterConfig) (*Limiter, error) {
	server, err := newServer(client, config.Prefix, cmp.Or(config.Timeout, time.Second/2))
	if err != nil {
		return nil, err
	}
	return &Limiter{server}, nil
}

func (l *Limiter) keys(key, account string) []string {
	// The label keeps the hash tag from being empty, which Redis would ignore.
	bucket := l.server.key("limit", "key:"+escape(key))
	return []string{bucket, bucket + ":pause:" + escape(account)}
}

// Reserve implements [ratelimit.Shared].
func (l *Limiter) Reserve(ctx context.Context, turn ratelimit.Turn) (ratelimit.Booking, error) {
	perSecond := float64(turn.Rate)
	if turn.Rate >= rate.Inf {
		perSecond = 0
	}
	wait, err := l.server.call(ctx, limitScript, l.keys(turn.Key, turn.Account), "reserve", perSecond, turn.Burst)
	return ratelimit.Booking{Wait: (time.Duration(wait) * time.Microsecond).Abs(), Paused: wait < 0}, err
}

// Pause implements [ratelimit.Shared].
func (l *Limiter) Pause(ctx context.Context, key, account string, length time.Duration) error {
	_, err := l.server.call(ctx, limitScript, l.keys(key, account), "pause", milliseconds(length))
	return err
}
