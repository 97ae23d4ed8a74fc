package redisstore

import (
	"context"
	_ "embed" // for the script
	"slices"

	"github.com/redis/go-redis/v9"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/dbcache"
)

// keysPerScan is how many keys Redis looks at for one page.
const keysPerScan = 500

//go:embed lua/list.lua
var listSource string

// A scan walks the keys of each primary in turn.
type scan struct {
	*backend
	nodes   []redis.Cmdable // yet to finish; nil before the first page
	cursor  uint64
	visited map[cache.Key]bool // SCAN may return a key twice
}

func (b *backend) List() dbcache.Pager {
	return (&scan{backend: b, visited: map[cache.Key]bool{}}).next
}

func (s *scan) next(ctx context.Context) (page []dbcache.Record, more bool, err error) {
	if s.nodes == nil {
		if s.nodes, err = s.primaries(ctx); err != nil || len(s.nodes) == 0 {
			return nil, false, err
		}
	}
	names, cursor, err := s.nodes[0].Scan(ctx, s.cursor, s.entriesPattern(), keysPerScan).Result()
	if err != nil {
		return nil, false, err
	}
	if s.cursor = cursor; cursor == 0 {
		s.nodes = s.nodes[1:]
	}
	page, err = s.read(ctx, names)
	return page, len(s.nodes) > 0, err
}

// read returns the records in the hashes with these names, in one round trip.
func (s *scan) read(ctx context.Context, names []string) (page []dbcache.Record, err error) {
	type query struct {
		key       cache.Key
		isIndexed func() bool
		fields    *redis.Cmd
	}
	var queries []query
	pipe := s.client.Pipeline()
	for _, name := range names {
		if key, ok := parseEntriesKey(name); ok && !s.visited[key] {
			s.visited[key] = true
			// By source, as a pipeline cannot fall back on it when a node lacks the script.
			queries = append(queries, query{key, s.queueIndexCheck(ctx, pipe, key), pipe.Eval(ctx, listSource, []string{name})})
		}
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	for _, q := range queries {
		pairs, err := q.fields.StringSlice()
		if err != nil {
			return nil, err
		}
		fields := map[string]string{}
		for pair := range slices.Chunk(pairs, 2) {
			fields[pair[0]] = pair[1]
		}
		records, err := parseEntries(q.key, fields)
		if err != nil {
			return nil, err
		}
		if q.isIndexed() {
			page = append(page, records...)
		}
	}
	return page, nil
}
