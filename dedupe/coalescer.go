package dedupe

import (
	"cmp"
	"errors"
	"hash/maphash"
	"net/http"

	"tripkit.example/tripkit/internal/fanout"
	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/transport"
)

// CoalescerConfig configures a [Coalescer]. A zero field means the default.
type CoalescerConfig struct {
	// Identity names credentials that are added below the coalescer, such as by an oauth2
	// transport or a client certificate. Without a name, responses fetched with them are
	// not shared.
	Identity string
	// ShareAll shares responses that no cache could reuse too. By default such a response
	// belongs to one caller, as it may be a nonce or the next job of a queue. A response
	// that sets a cookie, an event stream, an upgrade and one that the base was
	// redirected to are never shared.
	ShareAll bool

	// MaxBuffer is how many bytes of one shared body are kept in memory for its slower
	// readers. The default is 1 MiB, and the least 32 KiB.
	MaxBuffer int64
	// MaxSpill is how many more are kept in a temporary file. A reader that falls further
	// behind gets [ErrLeftBehind]. The default is 256 MiB. Negative means no file.
	MaxSpill int64
	// TempDir is the folder for that file. The default is [os.TempDir].
	TempDir string

	// Observer receives the events of this layer.
	Observer transport.Observer
}

// ErrLeftBehind is the read error of a caller who fell further behind the fastest reader
// of a shared body than MaxBuffer and MaxSpill allow. The next such request within a minute goes alone.
var ErrLeftBehind = fanout.ErrLeftBehind

// A Coalescer is a [transport.Layer] that makes one fetch for GET or HEAD requests that
// are in flight together and agree in URL, Host, identity, headers and per-request
// overrides. Each caller gets a response of its own, and the fetch ends only when all have
// left. If the outcome may not be shared, those who joined send their own requests.
type Coalescer struct {
	outlook outlook // first, for the alignment of its scouts
	config  CoalescerConfig
	limits  fanout.Limits
	seed    maphash.Seed
	flights flightTable
}

// NewCoalescer returns a Coalescer, or an error that names the bad field.
func NewCoalescer(config CoalescerConfig) (*Coalescer, error) {
	if config.MaxBuffer < 0 {
		return nil, errors.New("dedupe: MaxBuffer is negative")
	}
	limits := fanout.Limits{
		Memory:  cmp.Or(config.MaxBuffer, 1<<20),
		Spill:   cmp.Or(config.MaxSpill, 256<<20),
		TempDir: config.TempDir,
	}
	return &Coalescer{config: config, limits: limits, seed: maphash.MakeSeed()}, nil
}

// Wrap implements [transport.Layer].
func (c *Coalescer) Wrap(next http.RoundTripper) http.RoundTripper {
	shortcut, _ := next.(link.Shortcut)
	return &coalescing{baseOf(next, c.config.Identity), c, shortcut, link.FindCache(next)}
}

type coalescing struct {
	base
	*Coalescer
	shortcut link.Shortcut // or nil
	cache    link.Cache    // or nil
}

func (t *coalescing) RoundTrip(req *http.Request) (*http.Response, error) {
	if !link.IsSafe(req.Method) {
		return t.sendWrite(req)
	}
	host := maphash.String(t.seed, req.URL.Host)
	if !t.outlook.isBarren(host) {
		return t.join(req, host, t.shortcut, true)
	}
	// The first request for a URL goes as a scout, with no look at its header.
	scout, ok := t.outlook.startScouting(host + maphash.String(t.seed, req.URL.Path) - maphash.String(t.seed, req.URL.RawQuery))
	if !ok {
		return t.join(req, host, nil, true) // a hit is unlikely, so asking twice is a waste
	}
	found := nothing
	defer func() { t.outlook.endScouting(scout, host, found) }()
	resp, err := t.Send(req)
	if err == nil {
		found = t.appraise(req, resp)
	}
	return resp, err
}

// join answers req from shortcut, which may be nil, or else from a flight if it can. Only a
// first try gives up on an overdue flight, so a crowd survives one stall, and a slow origin sees two fetches.
func (t *coalescing) join(req *http.Request, host uint64, shortcut link.Shortcut, firstTry bool) (*http.Response, error) {
	if !mayJoin(req) {
		return t.Send(req)
	}
	below, ended := t.Below(), t.flights.ended.Load()
	if shortcut != nil {
		var resp *http.Response
		if resp, below = shortcut.AnswerNow(req); resp != nil {
			return resp, nil
		}
	}
	ask := t.describe(req, host)
	if ask.caller.Trust == identity.Hidden || t.outlook.isSolitary(ask.key) {
		return t.sendAlone(ask, below)
	}
	f, body, leads := t.board(ask)
	if f == nil {
		return t.sendAlone(ask, below)
	}
	if leads {
		if shortcut != nil && t.flights.mayHaveChanged(ask.key, ended) {
			below = t.Below() // looks again
		}
		return f.lead(req, body, below)
	}
	if firstTry && f.isOverdue(req.Context()) {
		_ = body.Close()
		return t.join(req, host, t.shortcut, false)
	}
	if resp, err := f.follow(ask, body); resp != nil || err != nil {
		return resp, err
	}
	return t.sendAlone(ask, t.Below())
}

// sendWrite keeps the reads that begin before, during and after a write apart.
func (t *coalescing) sendWrite(req *http.Request) (*http.Response, error) {
	writes := t.flights.writesTo(t.resourceOf(req))
	writes.Add(1)
	defer t.flights.endWrite(writes)
	return t.Send(req)
}

func (t *coalescing) sendAlone(ask request, below http.RoundTripper) (*http.Response, error) {
	resp, err := below.RoundTrip(ask.Request)
	if err == nil {
		t.judge(ask, resp)
	}
	return resp, err
}
