package redisstore_test

import (
	"io"
	"log"
	"os"

	"github.com/redis/go-redis/v9"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/contrib/redisstore"
	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/ratelimit"
)

// Every worker of a fleet runs this.
func Example() {
	client := redis.NewClient(&redis.Options{Addr: os.Getenv("REDIS_ADDR"), ContextTimeoutEnabled: true})
	defer client.Close()

	// These send nothing, and fail only for a bad config.
	store, _ := redisstore.NewCache(client, redisstore.CacheConfig{})
	seen, _ := redisstore.NewSet(client, redisstore.SetConfig{Job: "shop"})
	shared, _ := redisstore.NewLimiter(client, redisstore.LimiterConfig{})
	kit, _ := tripkit.New(tripkit.Config{
		Cache:     cache.Config{Store: store},
		Guard:     dedupe.GuardConfig{Set: seen},
		RateLimit: ratelimit.Config{Rate: 40, Shared: shared},
	})
	defer kit.Close()

	resp, err := kit.Client(nil).Get(os.Getenv("PAGE_URL"))
	if err != nil {
		log.Print(err) // dedupe.ErrSeen, if any worker has fetched it
		return
	}
	defer resp.Body.Close()
	io.Copy(os.Stdout, resp.Body)
}
