package retry

import (
	"net/url"
	"strings"
	"time"

	"tripkit.example/tripkit/internal/keyed"
	"tripkit.example/tripkit/internal/urlmatch"
)

const (
	// earnedBySuccess keeps retries going for a host that fails up to one time in six.
	earnedBySuccess = 0.2
	// earnedPerSecond gives a client with little traffic its attempts all through an outage.
	earnedPerSecond = 0.1
)

// A budget counts the retries that each host owes for. Healthy hosts are not in it.
type budget struct{ debts *keyed.Table[*debt] }

type debt struct {
	retries float64
	asOf    time.Time
}

func newBudget() budget {
	return budget{keyed.New(func(d *debt, now time.Time) bool { return d.at(now) == 0 })}
}

func (d *debt) at(now time.Time) float64 {
	return max(d.retries-earnedPerSecond*max(now.Sub(d.asOf).Seconds(), 0), 0)
}

// draw takes one retry, if that keeps the host's debt within limit.
func (b budget) draw(u *url.URL, limit int) bool {
	host, now := urlmatch.Host(u.Scheme, u.Host), time.Now()
	shard := b.debts.Lock(host, now)
	defer shard.Unlock()
	owed := shard.Get(host)
	if owed == nil {
		owed = &debt{}
		shard.Add(strings.Clone(host), owed)
	}
	retries := owed.at(now) + 1
	if retries > float64(limit) {
		return false
	}
	*owed = debt{retries, now}
	return true
}

// credit notes a success.
func (b budget) credit(u *url.URL) {
	if b.debts.Len() > 0 {
		b.repay(u)
	}
}

func (b budget) repay(u *url.URL) {
	host, now := urlmatch.Host(u.Scheme, u.Host), time.Now()
	shard := b.debts.Lock(host, now)
	defer shard.Unlock()
	if owed := shard.Get(host); owed != nil {
		*owed = debt{owed.at(now) - earnedBySuccess, now}
	}
}
