package dedupe_test

import (
	"errors"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"
	"testing/synctest"

	"tripkit.example/tripkit/dedupe"
	"tripkit.example/tripkit/internal/testkit"
)

// touring redirects along a route, one step a request, and answers its last with status.
func touring(t *testing.T, route string, status int) (*origin, *dedupe.Guard, *http.Client) {
	stops := strings.Fields(route)[1:]
	site := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if len(stops) == 0 {
			w.WriteHeader(status)
			return
		}
		next := stops[0]
		stops = stops[1:]
		if r.URL.Path == "/login" {
			w.Header().Set("Set-Cookie", "session=1")
		}
		http.Redirect(w, r, next, http.StatusFound)
	})
	guard := guardOf(dedupe.GuardConfig{})
	return site, guard, &http.Client{Transport: site.under(guard), Jar: testkit.Must(cookiejar.New(nil))}
}

func marksAmong(t *testing.T, guard *dedupe.Guard, paths string) string {
	var marked []string
	for path := range strings.FieldsSeq(paths) {
		if testkit.Must(guard.Has(testkit.Get(t.Context(), "http://site.test"+path))) {
			marked = append(marked, path)
		}
	}
	return strings.Join(marked, " ")
}

func TestAChainIsSettledAtItsEndAndMayLoopBack(t *testing.T) {
	for route, want := range map[string]string{
		"/a /a": "/a", "/a /login /a": "/a", "/a /c /b": "/a /b", "/a /b?x=1&y=2 /b?y=2&x=1": "/a /b?x=1&y=2",
		"/a /login /b": "/a", "/a /login /c /b": "/a", // the cookie may choose what /b serves
	} {
		for status, want := range map[int]string{http.StatusOK: want, http.StatusServiceUnavailable: ""} {
			inBubble(t, route, func(t *testing.T) {
				_, guard, client := touring(t, route, status)
				testkit.Equal(t, "the status", expect(t, through(client), "http://site.test/a", nil).StatusCode, status)
				testkit.Equal(t, "marks", marksAmong(t, guard, "/a /login /c /b /b?x=1&y=2"), want)
			})
		}
	}
}

func TestARedirectToAPageThatIsDoneNamesItAndMarksNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		site, guard, client := touring(t, "/a /b /b", http.StatusOK)
		testkit.Must(guard.Import(t.Context(), strings.NewReader("http://site.test/b"), dedupe.ImportOptions{}))
		for range 2 { // nor does it leave a claim
			_, err := client.Get("http://site.test/a")
			skip, _ := errors.AsType[*dedupe.SkipError](err)
			testkit.Equal(t, "the error", *skip, dedupe.SkipError{Err: dedupe.ErrSeen, URL: "http://site.test/b", Redirected: true})
		}
		site.got(t, 2)
		testkit.Equal(t, "marks", marksAmong(t, guard, "/a"), "")
	})
}

func TestARedirectThatIsNotFollowedHoldsNoClaim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, _, client := touring(t, "/a /b", http.StatusOK)
		testkit.Equal(t, "the first", open(t, client.Transport).StatusCode, http.StatusFound)
		testkit.Equal(t, "the second", expect(t, client.Transport, page, nil).StatusCode, http.StatusOK)
	})
}
