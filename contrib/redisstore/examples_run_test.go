package redisstore_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"tripkit.example/tripkit/internal/servertest"
	"tripkit.example/tripkit/internal/testkit"
)

func TestTwoWorkersThatRunTheExampleFetchOnce(t *testing.T) {
	var requests atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer site.Close()
	t.Setenv("REDIS_ADDR", servertest.Redis(t).Addr())
	t.Setenv("PAGE_URL", site.URL)
	Example()
	Example()
	testkit.Equal(t, "requests", requests.Load(), 1)
}
