package urlmatch

import "testing"

func TestGlob(t *testing.T) {
	for _, c := range []struct {
		pattern, text string
		want          bool
	}{
		{"utm_*", "utm_source", true}, {"utm_*", "xutm_", false}, {"a", "ab", false}, {"*", "", true},
		{"*.a.com", "x.y.a.com", true}, {"*.a.com", "a.com", false}, {"a*b*b", "ab", false},
		{"a*b*b", "a/b/b", true}, {"a?", "ab", false}, {"ab*ba", "aba", false},
	} {
		if got := Glob(c.pattern, c.text); got != c.want {
			t.Errorf("Glob(%q, %q) = %v", c.pattern, c.text, got)
		}
	}
}

func TestHostDropsOnlyItsOwnDefaultPort(t *testing.T) {
	for in, want := range map[[2]string]string{
		{"http", "A.com:80"}: "a.com", {"https", "a.com:80"}: "a.com:80", {"https", "[::1]:443"}: "[::1]",
		{"http", "a.com:8080"}: "a.com:8080", {"http", "[::80]"}: "[::80]", {"http", "a.com:"}: "a.com",
	} {
		if got := Host(in[0], in[1]); got != want {
			t.Errorf("Host(%q) = %q, want %q", in, got, want)
		}
	}
}
