package ratelimit

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"tripkit.example/tripkit/transport"
)

// Config sets up a [Layer]. A zero field means its default, and the zero Config
// only obeys the server.
type Config struct {
	// Rate is the most requests a second for each key. By default there is no
	// limit; 0 never means "send nothing".
	Rate rate.Limit
	// Burst is how many requests a rested key may send at once. The default is 1.
	Burst int
	// MaxInFlight caps the requests of a key whose bodies have not been read or
	// closed yet. By default there is no cap.
	MaxInFlight int
	// Hosts overrides the three fields above. The first rule that matches counts.
	Hosts []Rule

	// OverallRate is the most requests a second for all keys together. By default
	// there is no limit.
	OverallRate rate.Limit
	// OverallBurst is the burst of OverallRate. The default is 1.
	OverallBurst int

	// MaxWait is the longest pause by the server that a request sits out. A longer
	// one is a [WaitError]. Queueing at your own rate does not count. The default
	// is 2 minutes.
	MaxWait time.Duration

	// Key picks the bucket of a request. The default, also for "", is the host. A
	// key that spans hosts follows the rule for the first one.
	Key func(*http.Request) string
	// Identity names credentials that are added below the layer, so that all its
	// clients count as one account. By default each such client is its own.
	Identity string

	// Resource names the quota that a request draws on, for servers that keep
	// several and do not say which. By default, and for "", the server's word counts.
	Resource func(*http.Request) string
	// ParseQuota reads quota headers that the layer does not know, or would
	// misread. If it is nil or reports false, the layer's own parser is used.
	ParseQuota func(*http.Response) (Quota, bool)

	// Shared makes a fleet of workers keep to Rate together, and obey each other's
	// pauses. By default the state is this Layer's alone.
	Shared Shared
	// SharedTimeout bounds each call of Shared. The default is 250 ms.
	SharedTimeout time.Duration

	// Observer receives the layer's events. By default they are dropped.
	Observer transport.Observer
}

// A Rule sets the limits of some hosts. Each host still has a bucket of its own.
// A zero field means that of the [Config], and a Rate of [rate.Inf] lifts the limit.
type Rule struct {
	// Pattern is a host in which * stands for any text, like "*.example.com".
	// Without a port it matches every port.
	Pattern     string
	Rate        rate.Limit
	Burst       int
	MaxInFlight int
}

// A Quota is what a response says is left of an allowance.
type Quota struct {
	// Resource tells an account's quotas apart. "" is one that covers every request.
	Resource string
	// Remaining is the number of requests left. Below 0 the Quota is ignored.
	Remaining int
	// Reset is the time until there are more. It is kept between 50 ms and 24 hours.
	Reset time.Duration
}

func (c Config) withDefaults() Config {
	c.MaxWait = cmp.Or(c.MaxWait, 2*time.Minute)
	c.SharedTimeout = cmp.Or(c.SharedTimeout, 250*time.Millisecond)
	return c
}

func (c Config) validate() error {
	faults := []error{
		Rule{Rate: c.Rate, Burst: c.Burst, MaxInFlight: c.MaxInFlight}.validateLimits("Config."),
		Rule{Rate: c.OverallRate, Burst: c.OverallBurst}.validateLimits("Config.Overall"),
		atLeastZero("Config.MaxWait", c.MaxWait),
		atLeastZero("Config.SharedTimeout", c.SharedTimeout),
	}
	for i, rule := range c.Hosts {
		faults = append(faults, rule.validate(fmt.Sprintf("Config.Hosts[%d].", i)))
	}
	return errors.Join(faults...)
}

func atLeastZero[T int | rate.Limit | time.Duration](field string, value T) error {
	if value >= 0 { // false for NaN too
		return nil
	}
	return fmt.Errorf("ratelimit: %s is %v, and must be 0 or more", field, value)
}
