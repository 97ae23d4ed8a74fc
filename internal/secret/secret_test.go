package secret

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
)

func TestNamesAreJudgedByTheirWords(t *testing.T) {
	for want, names := range map[Class]string{
		Public: "Accept User-Agent user-agent X-User-Agent Idempotency-Key X-Idempotency-Key Sec-Websocket-Key " +
			"Sec-Fetch-User author keyword Traceparent X-Request-Id If-None-Match Range q page X-Forwarded-For X-Forwarded-Proto Host",
		Scope: "Stripe-Account X-Tenant-Id Openai-Organization X-User Client-Id page_token nextPageToken Sudo " +
			"Client-Cert X-Forwarded-Client-Cert X-Arr-Clientcert X-Amzn-Mtls-Clientcert-Leaf X-Ssl-Client-S-Dn X-Ms-Client-Principal " +
			"X-Amzn-Oidc-Data X-Uid X-Hasura-Role Remote-Groups X-Forwarded-Host X-Original-Host",
		Credential: "Authorization authorization Proxy-Authorization X-Api-Key X-API-KEY apikey apiKey api_key " +
			"Private-Token access_token page_access_token client_secret password X-Auth-Email Ocp-Apim-Subscription-Key",
		Session: "Cookie X-Csrf-Token X-CSRFToken JSESSIONID PHPSESSID X-Amz-Signature sig X-Session-Id",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := [...]Class{Classify(name), ClassifyField(name), ClassifyField(name)}; got != [...]Class{want, want, want} {
				t.Errorf("%q is of the classes %d, want %d", name, got, want)
			}
		}
	}
}

func TestARememberedNameNeverStandsForAnother(t *testing.T) {
	for i := range 10 * len(knownFields) {
		for word, want := range map[string]Class{"Note": Public, "Token": Credential} {
			if name := fmt.Sprintf("X-%d-%s", i, word); ClassifyField(name) != want {
				t.Fatalf("%q is not of class %d", name, want)
			}
		}
	}
}

func TestURLsLoseOnlyTheirSecrets(t *testing.T) {
	for raw, want := range map[string]string{
		"https://h/a?q=1&page_token=7":                     "https://h/a?q=1&page_token=7",
		"https://h/@ann?mail=a@b":                          "https://h/@ann?mail=a@b",
		"https://ann:pw@h/a":                               "https://REDACTED@h/a",
		"https://token@h":                                  "https://REDACTED@h",
		"ann:pw@h/a":                                       "REDACTED@h/a",
		"https://h/?api_key=s&q=100%":                      "https://h/?api_key=REDACTED&q=100%",
		"https://h/?api%5Fkey=s;t?u&b":                     "https://h/?api%5Fkey=REDACTED&b",
		"https://h/a;jsessionid=s":                         "https://h/a;jsessionid=REDACTED",
		"https://h/#access_token=s":                        "https://h/",
		"https://h/?next=https%3A%2F%2Fg%2F%3Ftoken%3Ds&b": "https://h/?next=REDACTED&b",
		"https://h/?next=https://g/?token=s":               "https://h/?next=https://g/?token=REDACTED",
		"https://h/?next=https://ann:pw@g/":                "https://h/?next=REDACTED",
	} {
		if got := RawURL(raw); got != want {
			t.Errorf("RawURL(%q) = %q, want %q", raw, got, want)
		}
	}
}

func TestAURLInAMessageMayBeRelativeOrHoldSpaces(t *testing.T) {
	for message, want := range map[string]string{
		`bad Location "/50%-off?api_key=s&q=1": no`:  `bad Location "/50%-off?api_key=REDACTED&q=1": no`,
		`parse "http://h:x/a b?token=s": port ":x"`:  `parse "http://h:x/a b?token=REDACTED": port ":x"`,
		`a stray " and "/a?q=1&token=s"`:             `a stray " and "/a?q=1&token=REDACTED"`,
		`"color=#fff" & "a?color=#fff"`:              `"color=#fff" & "a?color=#fff"`,
		`neither "a#b" nor "q=1", said ann@h? "Yes"`: `neither "a#b" nor "q=1", said ann@h? "Yes"`,
	} {
		if got := Text(message); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestARepeatedSecretIsKnownInAnySpelling(t *testing.T) {
	for location, want := range map[string]bool{
		"/?key=a%2Bb/c": true, "/?key=a%2bb%2Fc": true, "/login?next=%2F%3Fkey%3Da%252Bb%2Fc": true, "/?key=other": false, "/?q=1": false,
	} {
		if Repeats(location, "q=1&key=a%2Bb/c") != want {
			t.Errorf("%s: want %v", location, want)
		}
	}
	if !Repeats("/files/long%2Fsecret?k=1", "api_key=long/secret") || Repeats("/page/1", "api_key=1") {
		t.Error("a value counts without its name only if it is too long for chance")
	}
}

func TestRedactedErrorsStillMatch(t *testing.T) {
	err := Error(&url.Error{Op: "Get", URL: "https://h/?key=hunter2", Err: context.DeadlineExceeded})
	if strings.Contains(err.Error(), "hunter2") || !errors.Is(err, context.DeadlineExceeded) || !os.IsTimeout(err) {
		t.Errorf("got %v, timeout %v", err, os.IsTimeout(err))
	}
}

func FuzzAKeyNeverSurvives(f *testing.F) {
	f.Add("a=1;b", "c")
	f.Fuzz(func(t *testing.T, before, after string) {
		if strings.Contains(before+after, "hunter2") {
			t.Skip()
		}
		if got := RawURL("https://h/?" + before + "&api_key=hunter2&" + after); strings.Contains(got, "hunter2") {
			t.Error(got)
		}
	})
}
