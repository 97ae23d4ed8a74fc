package retry

import (
	"math/rand/v2"
	"time"
)

// backoff returns the wait after an attempt, counted from 1.
func (c *Config) backoff(attempt int) time.Duration {
	if c.Backoff != nil {
		return max(c.Backoff(attempt), 0)
	}
	delay := c.MaxDelay
	if doublings := attempt - 1; c.BaseDelay <= c.MaxDelay>>doublings { // shifted this way, it cannot overflow
		delay = c.BaseDelay << doublings
	}
	if c.NoJitter {
		return delay
	}
	return delay - rand.N(delay/2+1)
}
