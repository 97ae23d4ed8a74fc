package canonical

import (
	"net/url"
	"testing"

	"tripkit.example/tripkit/internal/testkit"
)

func (r Rules) of(raw string) string { return string(r.Append(nil, testkit.Must(url.Parse(raw)))) }

func TestSpellingsFold(t *testing.T) {
	for raw, want := range map[string]string{
		"HTTP://Example.COM":                 "http://example.com/",
		"http://h:80/":                       "http://h/",
		"https://h:443/":                     "https://h/",
		"http://h:/":                         "http://h/",
		"http://[2001:DB8::1]:80/":           "http://[2001:db8::1]/",
		"http://BÜCHER.example:8080/":        "http://xn--bcher-kva.example:8080/",
		"http://ann:secret@h/":               "http://h/",
		"http://h/a/./b/../../c":             "http://h/c",
		"http://h/a/b/..":                    "http://h/a/",
		"http://h/../../a/.":                 "http://h/a/",
		"http://h/a//../b":                   "http://h/a/b",
		"http://h/a/%2e%2E/b":                "http://h/b",
		"http://h/%7euser/%41%2f":            "http://h/~user/A%2F",
		"http://h/café?q=café au lait":       "http://h/caf%C3%A9?q=caf%C3%A9%20au%20lait",
		"http://h/?b=2&a=1":                  "http://h/?a=1&b=2",
		"http://h/?b=2&a=9&%61=1":            "http://h/?a=9&a=1&b=2",
		"http://h/?q=100%&a=%7e":             "http://h/?a=~&q=100%",
		"http://h/?q=%%34%31&r=%4":           "http://h/?q=%%34%31&r=%4",
		"http://h/page?a=1#section":          "http://h/page?a=1",
		"http://h/...a/..b/.c./?to=/../a/./": "http://h/...a/..b/.c./?to=/../a/./",
	} {
		testkit.Equal(t, raw, Rules{}.of(raw), want)
	}
}

func TestDifferentResourcesStayApart(t *testing.T) {
	seen := map[string]string{}
	for _, raw := range []string{
		"http://h/", "https://h/", "http://h:443/", "https://h:80/", "http://h:8080/", "http://h./", "http://www.h/",
		"http://h/Item/aB", "http://h/item/ab", "http://h/a", "http://h/a/", "http://h//a", "http://h/a//",
		"http://h/a/b", "http://h/a%2Fb", "http://h/a%252Fb", "http://h/a;b", "http://h/a%3Bb", "http://h/a%3Fb",
		"http://h/caf\u00e9", "http://h/cafe\u0301", "http://h/?", "http://h/?&", "http://h/?a", "http://h/?a=",
		"http://h/?a=x;id=1", "http://h/?a=x;id=2", "http://h/?q=100%", "http://h/?q=100%25", "http://h/?q=200%",
		"http://h/?a=1&a=2", "http://h/?a=2&a=1", "http://h/?a=1", "http://h/?a=1&a=1", "http://h/?a=1%26a=2",
		"http://h/?q=a+b", "http://h/?q=a%2Bb", "http://h/?l[]=1&l%5B%5D=2", "http://h/?l%5B%5D=2&l[]=1",
		"http:opaque", "http:other",
	} {
		form := Rules{}.of(raw)
		if other, taken := seen[form]; taken {
			t.Errorf("%s and %s are both %s", raw, other, form)
		}
		seen[form] = raw
	}
}

func TestRulesAreOptions(t *testing.T) {
	rules := Rules{IgnoreParams: []string{"utm_*", "ref"}, KeepFragment: true}
	for raw, want := range map[string]string{
		"http://h/?utm_source=x&id=1&ref=y": "http://h/?id=1",
		"http://h/?utm%5Fsource=x":          "http://h/",
		"http://h/?referrer=x":              "http://h/?referrer=x",
		"http://h/?utm_source=x;id=1":       "http://h/?utm_source=x;id=1",
		"http://h/#/route/%7e":              "http://h/#/route/~",
	} {
		testkit.Equal(t, raw, rules.of(raw), want)
	}
}
