// Package redisstore lets a fleet of workers share a cache, a seen set and a rate
// limit through Redis 6.2 or later, alone, behind Sentinel or as a Cluster.
// A Ring is refused.
//
// Each constructor takes the caller's go-redis client, which the caller closes,
// and sends nothing, so a program can start while Redis is down. Every call ends
// within its Timeout, whatever the options of that client.
package redisstore
