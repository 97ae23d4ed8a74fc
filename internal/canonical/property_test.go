package canonical

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func TestCanonicalisingIsIdempotent(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	pieces := strings.Split("/ / . .. %2e %2F %25 %41 %7E %e9 % %3 4 1 a B é ? & = ; + [ | # utm_x", " ")
	parsed := 0
	for range 30_000 {
		raw := pick(r, "http://h/", "HTTPS://É.example:443/", "http://[::1]:80?")
		for range r.IntN(10) {
			raw += pick(r, pieces...)
		}
		if _, err := url.Parse(raw); err != nil {
			continue
		}
		parsed++
		rules := pick(r, Rules{}, Rules{IgnoreParams: []string{"utm_*"}, KeepFragment: true})
		if once := rules.of(raw); rules.of(once) != once {
			t.Fatalf("%s gives %s, which gives %s", raw, once, rules.of(once))
		}
	}
	if parsed < 20_000 {
		t.Errorf("only %d URLs were tried", parsed)
	}
}

// A resource is what a server makes of a URL.
type resource struct {
	secure   bool
	host     int
	segments []string
	params   [][2]string // in order of name
}

var hostSpellings = [][]string{{"h", "H"}, {"h.", "H."}, {"é.example", "É.EXAMPLE", "xn--9ca.example"}, {"e.example"}}

// randomResource draws from so little that near misses are common.
func randomResource(r *rand.Rand) resource {
	words := []string{"", "a", "A", "é", "a/a", "%41", "a a", "a+a", "a&a=a", "?", "#", "...", "~"}
	res := resource{secure: r.IntN(2) == 0, host: r.IntN(len(hostSpellings))}
	for range 1 + r.IntN(2) {
		res.segments = append(res.segments, pick(r, words...))
	}
	for range r.IntN(3) {
		res.params = append(res.params, [2]string{pick(r, "a", "b", "é"), pick(r, words...)})
	}
	slices.SortStableFunc(res.params, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	return res
}

func (res resource) spell(r *rand.Rand) string {
	scheme, port := pick(r, "http", "HTTP"), ":80"
	if res.secure {
		scheme, port = pick(r, "https", "Https"), ":443"
	}
	raw := scheme + "://" + pick(r, hostSpellings[res.host]...) + pick(r, "", port)
	for _, segment := range res.segments {
		raw += pick(r, "", "", "/.", "/x/..", "/x/%2E%2e") + "/" + spellWord(r, segment)
	}
	params, separator := slices.Clone(res.params), "?"
	if len(params) == 2 && params[0][0] != params[1][0] && r.IntN(2) == 0 {
		slices.Reverse(params)
	}
	for _, p := range params {
		raw += separator + spellWord(r, p[0]) + "=" + spellWord(r, p[1])
		separator = "&"
	}
	return raw + pick(r, "", "#top")
}

func spellWord(r *rand.Rand, word string) (spelled string) {
	for _, c := range []byte(word) {
		if strings.IndexByte("abA14.~", c) >= 0 && r.IntN(3) > 0 {
			spelled += string(c)
		} else {
			spelled += fmt.Sprintf(pick(r, "%%%02x", "%%%02X"), c)
		}
	}
	return spelled
}

func TestEachResourceHasOneFormOfItsOwn(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	owners := map[string]string{}
	for range 20_000 {
		res := randomResource(r)
		one, other := res.spell(r), res.spell(r)
		form, name := Rules{}.of(one), fmt.Sprintf("%#v", res)
		if (Rules{}).of(other) != form {
			t.Fatalf("%s and %s differ", one, other)
		}
		if owner, taken := owners[form]; taken && owner != name {
			t.Fatalf("%s and %s are both %s", owner, name, form)
		}
		owners[form] = name
	}
}
