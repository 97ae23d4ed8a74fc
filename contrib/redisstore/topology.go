package redisstore

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/redis/go-redis/v9"
)

var (
	errRing = errors.New("redisstore: a Ring moves keys without their data when a shard comes or goes, " +
		"so marks and invalidations would be lost: use one server, Sentinel or a Cluster")
	// A chunk that has yet to reach a replica looks evicted, so its entry would be deleted too.
	errReplicaReads = errors.New("redisstore: a replica may serve what was invalidated, " +
		"so the cache needs a client without ReadOnly, ReplicaOnly, RouteByLatency or RouteRandomly")
	errOneNode = errors.New("the server is one node of a Cluster, which needs a Cluster client")
)

func readsReplicas(client redis.UniversalClient) bool {
	cluster, ok := client.(*redis.ClusterClient)
	return ok && cluster.Options().ReadOnly // which each of the other options sets
}

// primaries returns the servers among which the keys are spread.
func (s server) primaries(ctx context.Context) (nodes []redis.Cmdable, err error) {
	cluster, ok := s.client.(interface {
		ForEachMaster(context.Context, func(context.Context, *redis.Client) error) error
	})
	if !ok {
		if s.isSharded(ctx) {
			return nil, errOneNode
		}
		return []redis.Cmdable{s.client}, nil
	}
	var mu sync.Mutex
	err = cluster.ForEachMaster(ctx, func(_ context.Context, node *redis.Client) error {
		mu.Lock()
		defer mu.Unlock()
		nodes = append(nodes, node)
		return nil
	})
	return nodes, err
}

// isSharded takes an error for a no, since that is how a server outside a Cluster answers.
func (s server) isSharded(ctx context.Context) bool {
	var primaries []string
	for _, slots := range s.client.ClusterSlots(ctx).Val() {
		if len(slots.Nodes) > 0 {
			primaries = append(primaries, slots.Nodes[0].Addr)
		}
	}
	return len(slices.Compact(primaries)) > 1
}
