package pushback

import (
	"bytes"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"tripkit.example/tripkit/internal/respbody"
)

// A Refusal is an answer that means "slow down".
type Refusal struct {
	// Wait is what the server asked for, or 0 if it did not say.
	Wait time.Duration
	// RetryAfter is set if Wait comes from that header.
	RetryAfter bool
}

const (
	// secondaryWait is what GitHub asks of a client that gets no other hint.
	secondaryWait = time.Minute
	// messageSize is how much of a body is searched for the wording below.
	messageSize = 4 << 10
)

// The wording has changed over the years, so the match is loose.
var (
	secondaryLimit = regexp.MustCompile(`(?i)secondary[ _-]*(rate[ _-]*)?limit|abuse[ _-]*(detection|rate)`)
	plainLimit     = regexp.MustCompile(`(?i)rate[ _-]*limit[ _-]*exceeded`)
)

// RefusalOf reports whether resp is a 429, or a 403 that is a rate limit. It may
// look into the body, which stays whole.
func RefusalOf(ctx context.Context, resp *http.Response) (Refusal, bool) {
	if resp.StatusCode != http.StatusTooManyRequests && resp.StatusCode != http.StatusForbidden {
		return Refusal{}, false
	}
	if wait, ok := RetryAfter(resp.Header); ok {
		return Refusal{Wait: wait, RetryAfter: true}, true
	}
	if quota, ok := QuotaOf(resp.Header); ok && quota.Remaining == 0 {
		return Refusal{Wait: quota.Reset}, true
	}
	message := messageOf(ctx, resp)
	if secondaryLimit.Match(message) {
		return Refusal{Wait: secondaryWait}, true
	}
	return Refusal{}, resp.StatusCode == http.StatusTooManyRequests || plainLimit.Match(message)
}

func messageOf(ctx context.Context, resp *http.Response) []byte {
	head := respbody.Peek(ctx, resp, messageSize)
	if !strings.EqualFold(resp.Header.Get("Content-Encoding"), "gzip") {
		return head
	}
	inflater, err := gzip.NewReader(bytes.NewReader(head))
	if err != nil {
		return nil
	}
	message, _ := io.ReadAll(io.LimitReader(inflater, messageSize)) // a cut stream still shows its start
	return message
}
