package integration

import (
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/go-resty/resty/v2"
	"github.com/gocolly/colly/v2"

	"tripkit.example/tripkit"
	"tripkit.example/tripkit/internal/testkit"
)

// proxied returns a base that goes through a forward proxy, as the recipes do.
func proxied(t *testing.T) (*http.Transport, *site) {
	forward := &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}}
	proxy := serve(t, forward.ServeHTTP)
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.Proxy = http.ProxyURL(testkit.Must(url.Parse(proxy.URL)))
	return base, proxy
}

func TestRestyThroughAProxy(t *testing.T) {
	origin := serve(t, flakyPage())
	base, proxy := proxied(t)
	client := resty.New().SetTransport(newKit(t, tripkit.Config{}).Wrap(base))
	for range 3 {
		testkit.Equal(t, "the body", testkit.Must(client.R().Get(origin.URL)).String(), "page")
	}
	origin.got(t, 2)
	proxy.got(t, 2)
}

func TestCollyThroughAProxy(t *testing.T) {
	origin := serve(t, flakyPage())
	base, proxy := proxied(t)
	collector, seen := colly.NewCollector(colly.AllowURLRevisit()), ""
	collector.WithTransport(newKit(t, tripkit.Config{}).Wrap(base))
	collector.OnResponse(func(r *colly.Response) { seen += string(r.Body) + r.Headers.Get("X-From-Cache") + " " })
	for range 3 {
		testkit.Equal(t, "the error", collector.Visit(origin.URL), nil)
	}
	testkit.Equal(t, "what it saw", seen, "page page1 page1 ")
	origin.got(t, 2)
	proxy.got(t, 2)
}

func reverseProxy(t *testing.T, origin *site) *site {
	config := tripkit.Config{}
	config.Cache.Shared = true
	config.RateLimit.Key = func(req *http.Request) string {
		address, _, _ := net.SplitHostPort(req.RemoteAddr)
		return address
	}
	return serve(t, (&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(testkit.Must(url.Parse(origin.URL))) },
		Transport: newKit(t, config).Wrap(nil),
	}).ServeHTTP)
}

func TestAReverseProxyCachesForAllButKeepsUsersApart(t *testing.T) {
	page := flakyPage()
	origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
		page(w, r)
		io.WriteString(w, r.Header.Get("Cookie"))
	})
	front := reverseProxy(t, origin)
	for range 3 {
		testkit.Equal(t, "the public page", get(t, front.Client(), front.URL).Text, "page")
	}
	origin.got(t, 2)
	for _, user := range []string{"u=ann", "u=bob", "u=ann"} {
		testkit.Equal(t, "a user's page", get(t, front.Client(), front.URL, "Cookie: "+user).Text, "page"+user)
	}
	origin.got(t, 4)
}

func TestOneVisitorsPauseLeavesAReverseProxyOpenToOthers(t *testing.T) {
	front := reverseProxy(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			testkit.Answer(w, http.StatusTooManyRequests, "Retry-After: 900")
		}
	}))
	visit := func(from, path string) int {
		req, answer := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
		req.RemoteAddr = from
		front.Config.Handler.ServeHTTP(answer, req)
		return answer.Code
	}
	testkit.Equal(t, "the refused visitor", visit("192.0.2.1:1", "/login"), 429)
	testkit.Equal(t, "another", visit("192.0.2.2:1", "/"), 200)
}

func TestCookiesAndRedirectsWorkAsWithoutTheKit(t *testing.T) {
	origin := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		if user := r.FormValue("user"); user != "" {
			w.Header().Set("Set-Cookie", "user="+user)
			http.Redirect(w, r, "/home", http.StatusFound)
		}
		io.WriteString(w, r.Header.Get("Cookie"))
	})
	kit := newKit(t, tripkit.Config{})
	for range 2 {
		client := kit.Client(&http.Client{Jar: testkit.Must(cookiejar.New(nil))})
		testkit.Equal(t, "before a login", get(t, client, origin.URL+"/home").Text, "")
		for _, user := range []string{"ann", "bob", "ann"} {
			testkit.Equal(t, "after a login", get(t, client, origin.URL+"/login?user="+user).Text, "user="+user)
		}
	}
	origin.got(t, 6+3) // every login, and the home page of each identity
}
