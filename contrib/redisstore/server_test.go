package redisstore_test

import (
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"tripkit.example/tripkit/cache/storetest"
	"tripkit.example/tripkit/contrib/redisstore"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/dedupe/settest"
	"tripkit.example/tripkit/internal/dbtest"
	"tripkit.example/tripkit/internal/servertest"
	"tripkit.example/tripkit/internal/testkit"
)

func init() { logging.Disable() }

// start returns a server with a password, and a client that by itself would wait for ever.
func start(t testing.TB, args ...string) (*servertest.Server, *redis.Client) {
	server := servertest.Redis(t, append(args, "--requirepass", dbtest.Password)...)
	client := redis.NewClient(&redis.Options{Addr: server.Addr(), Password: dbtest.Password, ReadTimeout: -1})
	t.Cleanup(func() { client.Close() })
	return server, client
}

func keys(t testing.TB, client *redis.Client) []string {
	return testkit.Must(client.Keys(t.Context(), "*").Result())
}

func TestConstructorsNameABadField(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:1"}) // never dialled
	defer client.Close()
	for field, err := range map[string]error{
		"client":       errorOf(redisstore.NewCache((*redis.Client)(nil), redisstore.CacheConfig{})),
		"the client":   errorOf(redisstore.NewSet(nil, redisstore.SetConfig{})),
		"Expiry":       errorOf(redisstore.NewCache(client, redisstore.CacheConfig{Expiry: -1})),
		"MaxBodyBytes": errorOf(redisstore.NewCache(client, redisstore.CacheConfig{MaxBodyBytes: -1})),
		"Lease":        errorOf(redisstore.NewSet(client, redisstore.SetConfig{Lease: -1})),
		"Timeout":      errorOf(redisstore.NewLimiter(client, redisstore.LimiterConfig{Timeout: -1})),
	} {
		dbtest.Names(t, err, field)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestPrefixesAndJobsStayText(t *testing.T) {
	_, client := start(t)
	names := []string{"a", "a*", "?", "[a]", `\`, "{}", "a:seen", "a:cache:{", "%2A", "*", "é \n"}
	for _, name := range names {
		store := testkit.Must(redisstore.NewCache(client, redisstore.CacheConfig{Prefix: name}))
		storetest.Put(t, store, storetest.Entry(name, "", ""), nil)
		for _, config := range []redisstore.SetConfig{{Prefix: name}, {Prefix: "a", Job: name}} {
			set := testkit.Must(redisstore.NewSet(client, config))
			testkit.Equal(t, "marks in a new set", testkit.Must(set.Count(t.Context())), 0)
			dbtest.Check(t, set.Mark(t.Context(), []dedupe.Fingerprint{settest.Fingerprint(1)}, 0))
		}
	}
	for _, name := range names {
		var urls []string
		for e, err := range testkit.Must(redisstore.NewCache(client, redisstore.CacheConfig{Prefix: name})).List(t.Context()) {
			dbtest.Check(t, err)
			urls = append(urls, e.URL)
		}
		testkit.Equal(t, "what is listed", strings.Join(urls, " "), storetest.Entry(name, "", "").URL)
	}
}

func TestAPasswordThatTheServerRepeatsIsMasked(t *testing.T) {
	server, client := start(t, "--rename-command", "AUTH", "", "--rename-command", "HELLO", "")
	_, err := testkit.Must(redisstore.NewSet(client, redisstore.SetConfig{})).Count(t.Context())
	dbtest.Names(t, err, server.Addr())
	dbtest.Names(t, err, "REDACTED")
}
