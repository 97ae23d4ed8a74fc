package cache_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/testkit"
	"tripkit.example/tripkit/transport"
)

func TestAWriteInvalidatesForEveryone(t *testing.T) {
	for _, method := range []string{"POST", "PUT", "PATCH", "DELETE", "FROB"} {
		story(t, cache.Config{}, func(s *site) {
			s.answer(200, "", fresh, "Vary: A")
			for _, line := range []string{"A: 1", "A: 2", "Authorization: ann"} {
				s.get("/x", miss, "", line)
			}
			s.answer(403, "")
			s.expect(s.request(method, "/x", "new"), bypass, "")
			testkit.Equal(s, "entries after a refused write", s.entries(), 3)
			s.answer(204, "")
			s.expect(s.request(method, "/x", "new", "Authorization: bob"), bypass, "")
			testkit.Equal(s, "entries", s.entries(), 0)
		})
	}
}

func TestAWriteWithNoAnswerMayHaveHappened(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.answer(200, "", fresh)
		s.get("/x", miss, "")
		s.goDown()
		if _, err := testkit.Try(s.stack, s.request("POST", "/x", "new")); err == nil {
			s.Fatal("the write succeeded")
		}
		testkit.Equal(s, "entries", s.entries(), 0)

		for status, entries := range map[int]int{500: 1, 502: 0, 503: 1, 504: 0, 524: 0} {
			s.answer(200, "", fresh)
			s.get("/x", miss, "", "Cache-Control: no-cache")
			s.answer(status, "")
			s.expect(s.request("POST", "/x", "new"), bypass, "")
			testkit.Equal(s, fmt.Sprint("entries after a ", status), s.entries(), entries)
		}
	})
}

func TestAWriteReachesOnlyItsOwnOrigin(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		elsewhere := testkit.Get(s.ctx, "http://other.test/b")
		s.answer(200, "", fresh)
		s.get("/a", miss, "")
		s.get("/b", miss, "")
		s.expect(elsewhere, miss, "")
		s.answer(201, "", "Location: a", "Content-Location: http://other.test/b")
		s.expect(s.request("POST", "/x", ""), bypass, "")
		s.get("/a", miss, "")
		s.get("/b", hit, "")
		s.expect(elsewhere, hit, "")
	})
}

func TestASlowGetCannotUndoAWrite(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		s.answerLate(time.Second, "old")
		slow := s.open("/x")
		defer slow.Body.Close()
		s.answer(200, "new", fresh)
		s.expect(s.request("PUT", "/x", "new"), bypass, "new")
		s.get("/x", miss, "new")
		testkit.Equal(s, "the slow body", string(testkit.Must(io.ReadAll(slow.Body))), "old")
		s.get("/x", hit, "new")
	})
}

func TestOnlyAWriteToItsOwnURLKeepsAFetchFromBeingStored(t *testing.T) {
	const remembered = 1 << 15
	for _, c := range []struct {
		own, stored bool
		others      int
	}{{false, true, remembered}, {true, false, remembered}, {true, false, 2*remembered + 1}} {
		stack := testkit.Must(cache.New(cache.Config{})).Wrap(transport.RoundTripperFunc(func(*http.Request) (*http.Response, error) {
			return &http.Response{
				StatusCode: http.StatusOK, Header: http.Header{"Cache-Control": {"max-age=60"}},
				ContentLength: -1, Body: io.NopCloser(strings.NewReader("old")),
			}, nil
		}))
		send := func(method, path string) *http.Response {
			return testkit.Must(stack.RoundTrip(testkit.Must(http.NewRequest(method, "http://site.test/"+path, nil))))
		}
		slow := send("GET", "x")
		if c.own {
			send("DELETE", "x").Body.Close()
		}
		for n := range c.others {
			send("DELETE", fmt.Sprint(n)).Body.Close()
		}
		testkit.Must(io.ReadAll(slow.Body))
		slow.Body.Close()
		again := send("GET", "x")
		again.Body.Close()
		testkit.Equal(t, fmt.Sprintf("stored, with %+v", c), again.Header.Get("X-From-Cache") == "1", c.stored)
	}
}

// unplugged is a store whose every call fails while down is set.
type unplugged struct {
	cache.Store
	down atomic.Bool
}

var errUnplugged = errors.New("unplugged")

func (u *unplugged) Lookup(ctx context.Context, key cache.Key) ([]*cache.Entry, error) {
	if u.down.Load() {
		return nil, errUnplugged
	}
	return u.Store.Lookup(ctx, key)
}

func (u *unplugged) Create(ctx context.Context, e *cache.Entry) (cache.Writer, error) {
	if u.down.Load() {
		return nil, errUnplugged
	}
	return u.Store.Create(ctx, e)
}

func (u *unplugged) Invalidate(ctx context.Context, resource cache.Resource) error {
	if u.down.Load() {
		return errUnplugged
	}
	return u.Store.Invalidate(ctx, resource)
}

func TestAWriteDuringAnOutageOfTheStoreStillInvalidates(t *testing.T) {
	story(t, cache.Config{}, func(s *site) {
		store := &unplugged{Store: testkit.Must(cache.NewMemoryStore(cache.MemoryConfig{}))}
		s.use(cache.Config{Store: store})
		s.answer(200, "old", fresh)
		s.get("/x", miss, "old")

		store.down.Store(true)
		s.answer(200, "new", fresh)
		s.expect(s.request("PUT", "/x", "new"), bypass, "new")
		s.get("/y", miss, "new")
		if len(s.events.Of(transport.EventCacheError)) == 0 || !errors.Is(s.layer.Close(), errUnplugged) {
			s.Error("the failure was not reported")
		}

		store.down.Store(false)
		s.get("/x", miss, "new")
		s.get("/x", hit, "new")
	})
}

func TestPostsThatOnlyRead(t *testing.T) {
	config := cache.Config{TTL: time.Hour, CachePOST: func(req *http.Request) bool { return req.Header.Get("X-Query") != "" }}
	story(t, config, func(s *site) {
		s.echo("X-Query")
		for _, outcome := range []transport.CacheOutcome{miss, hit} {
			s.expect(s.request("POST", "/graphql", "{a}", "X-Query: a"), outcome, "a")
			s.expect(s.request("POST", "/graphql", "{b}", "X-Query: b"), outcome, "b")
			s.expect(s.request("POST", "/graphql", "{a}", "X-Query: ann", "Authorization: ann"), outcome, "ann")
			s.expect(s.request("POST", "/graphql", "{c}").WithContext(cache.WithPOST(s.ctx)), outcome, "")
			s.get("/graphql", outcome, "")
		}
		s.expect(s.request("POST", "/graphql", "mutation"), bypass, "")
		testkit.Equal(s, "entries", s.entries(), 0)
	})
}

func TestASlowGetCannotUndoUpkeep(t *testing.T) {
	for name, remove := range map[string]func(*site) (int, error){
		"Clear":        func(s *site) (int, error) { return s.layer.Clear(s.ctx) },
		"DeletePrefix": func(s *site) (int, error) { return s.layer.DeletePrefix(s.ctx, origin+"/") },
		"Delete":       func(s *site) (int, error) { return 0, s.layer.Delete(s.ctx, origin+"/x?api_key=REDACTED") },
	} {
		story(t, cache.Config{}, func(s *site) {
			s.answerLate(time.Second, "old")
			slow := s.open("/x?api_key=1")
			defer slow.Body.Close()
			testkit.Must(remove(s))
			testkit.Must(io.ReadAll(slow.Body))
			testkit.Equal(s, "entries after "+name, s.entries(), 0)
			s.get("/x?api_key=1", miss, "old")
			testkit.Equal(s, "entries after a later fetch", s.entries(), 1)
		})
	}
}

func TestAFieldThatNamesTheOperationKeepsPostsApart(t *testing.T) {
	for _, field := range []string{"X-Amz-Target", "Soapaction"} {
		story(t, cache.Config{CachePOST: func(*http.Request) bool { return true }}, func(s *site) {
			s.echo(field, fresh)
			for _, outcome := range []transport.CacheOutcome{miss, hit} {
				for _, operation := range []string{"ListTables", "ListBackups"} {
					s.expect(s.request("POST", "/", "{}", field+": "+operation), outcome, operation)
				}
			}
		})
	}
}
