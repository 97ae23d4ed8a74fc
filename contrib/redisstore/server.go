package redisstore

import (
	"cmp"
	"context"
	_ "embed" // for the scripts
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/outage"
)

// format is the version of the keys' layout. Every version must keep it where it is now.
const format = 1

// A server is what the cache, the set and the limiter have in common.
type server struct {
	client   redis.UniversalClient
	endpoint *outage.Endpoint
	prefix   string
}

func newServer(client redis.UniversalClient, prefix string, timeout time.Duration) (server, error) {
	if value := reflect.ValueOf(client); client == nil || value.Kind() == reflect.Pointer && value.IsNil() {
		return server{}, errors.New("redisstore: the client is nil")
	}
	if _, isRing := client.(*redis.Ring); isRing {
		return server{}, errRing
	}
	if timeout < 0 {
		return server{}, errors.New("redisstore: Timeout is negative")
	}
	address, password := describe(client)
	return server{
		client: client,
		endpoint: &outage.Endpoint{
			Name: "redisstore: " + address, Password: password, Timeout: timeout,
			// Even with ContextTimeoutEnabled, go-redis does not notice a cancellation while it reads.
			IgnoresContext: true, KeepsDeadlines: keepsDeadlines(client),
		},
		prefix: strings.ReplaceAll(escape(cmp.Or(prefix, "tripkit")), "%3A", ":"),
	}, nil
}

// keepsDeadlines leaves out clusters, which look up their nodes on their own time.
func keepsDeadlines(client redis.UniversalClient) bool {
	single, ok := client.(*redis.Client)
	return ok && single.Options().ContextTimeoutEnabled && min(single.Options().ReadTimeout, single.Options().WriteTimeout) >= 0
}

func describe(client redis.UniversalClient) (address, password string) {
	switch client := client.(type) {
	case *redis.Client:
		options := client.Options()
		return fmt.Sprintf("redis://%s/%d", options.Addr, options.DB), options.Password
	case *redis.ClusterClient:
		return "redis://" + strings.Join(client.Options().Addrs, ","), client.Options().Password
	}
	return "redis", ""
}

// escape keeps text from acting as a hash tag, a separator or a pattern in a key.
func escape(text string) string { return url.QueryEscape(text) }

// key returns "PREFIX:kind:{tag}". On a Cluster, all keys that begin so share a slot.
func (s server) key(kind, tag string) string {
	return string(s.appendKey(make([]byte, 0, 192), kind, []byte(tag)))
}

func (s server) appendKey(dst []byte, kind string, tag []byte) []byte {
	dst = append(append(append(append(dst, s.prefix...), ':'), kind...), ":{"...)
	return append(append(dst, tag...), '}')
}

//go:embed lua/prelude.lua
var prelude string

func newScript(source string) *redis.Script {
	return redis.NewScript(fmt.Sprintf("local FORMAT = %d\n%s%s", format, prelude, source))
}

// eval runs a script that answers with a number.
func (s server) eval(ctx context.Context, script *redis.Script, keys []string, args ...any) (int64, error) {
	n, err := script.Run(ctx, s.client, keys, args...).Int64()
	return n, s.explain(err)
}

// explain names the cause of a refusal whose own words do not.
func (s server) explain(err error) error {
	switch _, single := s.client.(*redis.Client); {
	case err == nil:
	case redis.HasErrorPrefix(err, "NEWERFORMAT"):
		return cache.ErrNewerFormat
	case single && redis.HasErrorPrefix(err, "MOVED"):
		return fmt.Errorf("%w: %w", errOneNode, err)
	}
	return err
}

// call is eval within the timeout.
func (s server) call(ctx context.Context, script *redis.Script, keys []string, args ...any) (int64, error) {
	return s.endpoint.Call(ctx, func(ctx context.Context) (int64, error) { return s.eval(ctx, script, keys, args...) })
}

// milliseconds rounds up, so that a short time does not become none.
func milliseconds(d time.Duration) int64 {
	if d%time.Millisecond > 0 {
		return d.Milliseconds() + 1
	}
	return d.Milliseconds()
}
