package rfc9111_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"tripkit.example/tripkit/internal/rfc9111"
	"tripkit.example/tripkit/internal/testkit"
)

var received = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func describe(lines ...string) *rfc9111.Response {
	header := http.Header{}
	testkit.AddLines(header, lines...)
	age := rfc9111.InitialAge(header, received, received)
	return new(rfc9111.Describe(http.StatusOK, rfc9111.StoredFields(header, received), received, age))
}

func someDirectives(random *rand.Rand) (chosen []string) {
	all := []string{
		"max-age=50", "s-maxage=70", "stale-while-revalidate=30", "stale-if-error=90", "no-cache", "no-store",
		"private", "public", "must-revalidate", "proxy-revalidate", "immutable", `unknown="a, no-store"`,
	}
	for _, i := range random.Perm(len(all))[:random.IntN(5)] {
		chosen = append(chosen, all[i])
	}
	return chosen
}

func TestSpellingDoesNotChangeDirectives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		directives := someDirectives(random)
		want := describe("Cache-Control: " + strings.Join(directives, ",")).Directives
		random.Shuffle(len(directives), func(i, j int) { directives[i], directives[j] = directives[j], directives[i] })
		text := "Cache-Control: "
		for _, directive := range directives {
			if random.IntN(2) == 0 {
				directive = strings.ToUpper(directive)
			}
			text += directive + []string{",", " ,\t", ",, ", "\nCache-Control: "}[random.IntN(4)]
		}
		testkit.Equal(t, text, describe(strings.Split(text, "\n")...).Directives, want)
	}
}

func TestTimeOnlyMakesAResponseLessUsable(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	rank := map[rfc9111.Use]int{rfc9111.Fresh: 0, rfc9111.StaleAndRefresh: 1, rfc9111.Stale: 1, rfc9111.Validate: 2}
	for range 2000 {
		line := "Cache-Control: " + strings.Join(someDirectives(random), ",")
		r, policy := describe(line, fmt.Sprint("Age: ", random.IntN(60))), rfc9111.Policy{Shared: random.IntN(2) == 0}
		earlier := rfc9111.Fresh
		for now := received; now.Before(received.Add(200 * time.Second)); now = now.Add(7 * time.Second) {
			use := policy.Judge(r, &rfc9111.Directives{}, now)
			barred := r.NoCache || r.NoStore || policy.Shared && r.Private || r.MustRevalidate && policy.FreshFor(r, now) <= 0
			if rank[use] < rank[earlier] || barred && (use != rfc9111.Validate || policy.ServesOnError(r, &rfc9111.Directives{}, now)) {
				t.Fatalf("%s, %+v, after %v: use %d follows %d", line, policy, now.Sub(received), use, earlier)
			}
			earlier = use
		}
		testkit.Equal(t, "the use at last", earlier, rfc9111.Validate)
	}
}

func TestRangesAgreeWithNetHTTP(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	const body = "0123456789"
	for range 1000 {
		first := random.IntN(13)
		field := []string{fmt.Sprintf("%d-%d", first, first+random.IntN(13)), fmt.Sprint(first, "-"), fmt.Sprint("-", first+1)}[random.IntN(3)]
		req, want := testkit.Get(t.Context(), "http://site.test", "Range: bytes="+field), httptest.NewRecorder()
		http.ServeContent(want, req, "", time.Time{}, strings.NewReader(body))
		part := describe().PartFor(req.Header, int64(len(body)))
		if testkit.Equal(t, field, part.Status, want.Code); part.Status == http.StatusPartialContent {
			testkit.Equal(t, field, body[part.Offset:][:part.Length], want.Body.String())
		}
	}
}

func FuzzResponseFields(f *testing.F) {
	f.Add(`max-age=99999999999999999999, no-cache="A, B"`, "9223372037", "Mon, 01 Jan 9999 00:00:00 GMT", "A,,accept-language", "de;q=0.5, FR")
	f.Add(`s-maxage="5", private="`, "-1", "0", "*", `"`)
	f.Fuzz(func(t *testing.T, control, age, date, vary, value string) {
		r := describe("Cache-Control: "+control, "Age: "+age, "Expires: "+date, "Last-Modified: "+date, "Vary: "+vary)
		policy := rfc9111.Policy{Shared: true, MaxHeuristic: time.Minute}
		const limit = 1 << 31 * time.Second
		if left := policy.FreshFor(r, received); r.Age(received) < 0 || left < -limit || left > limit {
			t.Errorf("an age of %v leaves %v", r.Age(received), left)
		}
		asked := http.Header{"A": {value}, "Accept-Language": {value}}
		selector := rfc9111.SelectorOf(r, asked)
		matcher := rfc9111.Matcher{Header: asked}
		if policy.WhyNotStore(r, rfc9111.Arrival{}) == "" && !matcher.Matches(r, &selector, true) {
			t.Error("a response does not match the request that fetched it")
		}
		if !strings.Contains(control, "must-understand") && !describe("Cache-Control: "+control, "Cache-Control: no-store").NoStore {
			t.Error("one line hid the next")
		}
	})
}

func FuzzRange(f *testing.F) {
	f.Add("bytes=0-99999999999999999999", uint32(10))
	f.Add("bytes=-0", uint32(1))
	f.Fuzz(func(t *testing.T, field string, size uint32) {
		part := describe().PartFor(http.Header{"Range": {field}}, int64(size))
		if part.Offset < 0 || part.Length < 0 || part.Offset+part.Length > int64(size) || part.Status == http.StatusPartialContent && part.Length == 0 {
			t.Errorf("got %+v", part)
		}
	})
}

func TestNoDateMakesTheAgeWrapAround(t *testing.T) {
	for year := 1; year <= 9999; year += 7 {
		date := time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC)
		line := "Date: " + date.Format(http.TimeFormat)
		testkit.Equal(t, line+" gives an age", describe(line).InitialAge > 0, date.Before(received))
	}
}
