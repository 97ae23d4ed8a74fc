package servertest

import (
	"fmt"
	"io"
	"net"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Redis starts redis-server with any further arguments, such as "--requirepass", "x".
// It keeps an append-only file, so its data survives Stop and Kill.
func Redis(t testing.TB, args ...string) *Server {
	t.Helper()
	return start(t, kind{
		program: "redis-server",
		scheme:  "redis",
		ready:   "Ready to accept connections",
		args: func(dir, port string) []string {
			return append([]string{
				"--bind", "127.0.0.1", "--port", port, "--dir", dir,
				"--save", "", "--appendonly", "yes", "--appendfsync", "no",
			}, args...)
		},
	})
}

// Mongo starts a standalone mongod with any further arguments.
func Mongo(t testing.TB, args ...string) *Server {
	t.Helper()
	if runtime.GOOS != "windows" {
		args = append([]string{"--nounixsocket"}, args...)
	}
	return start(t, kind{
		program: "mongod",
		scheme:  "mongodb",
		ready:   "Waiting for connections",
		args: func(dir, port string) []string {
			return append([]string{
				"--bind_ip", "127.0.0.1", "--port", port, "--dbpath", dir,
				"--wiredTigerCacheSizeGB", "0.25", "--setParameter", "diagnosticDataCollectionEnabled=false",
			}, args...)
		},
	})
}

// RedisCluster starts a Redis Cluster of size primaries that share the slots evenly.
func RedisCluster(t testing.TB, size int) []*Server {
	t.Helper()
	const slots = 16384
	nodes := make([]*Server, size)
	for i := range nodes {
		busPort := freePort(t) // the default, 10000 above the other, may not exist
		node := Redis(t, "--cluster-enabled", "yes", "--cluster-port", strconv.Itoa(busPort))
		node.ask("CLUSTER ADDSLOTSRANGE %d %d", i*slots/size, (i+1)*slots/size-1)
		for _, earlier := range nodes[:i] {
			earlier.ask("CLUSTER MEET 127.0.0.1 %d %d", node.port, busPort)
		}
		nodes[i] = node
	}
	deadline := time.Now().Add(patience)
	for _, node := range nodes {
		for !strings.Contains(node.ask("CLUSTER INFO"), "cluster_state:ok") {
			if time.Now().After(deadline) {
				t.Fatal("the cluster did not form")
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
	return nodes
}

// ask sends Redis one inline command and returns the raw reply.
func (s *Server) ask(format string, args ...any) string {
	s.t.Helper()
	conn, err := net.DialTimeout("tcp", s.Addr(), patience)
	s.must(err)
	defer conn.Close()
	s.must(conn.SetDeadline(time.Now().Add(patience)))
	fmt.Fprintf(conn, format+"\r\nQUIT\r\n", args...)
	reply, err := io.ReadAll(conn)
	s.must(err)
	if strings.HasPrefix(string(reply), "-") {
		s.t.Fatalf("%s: %s", format, reply)
	}
	return string(reply)
}
