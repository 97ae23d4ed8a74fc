package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"tripkit.example/tripkit/contrib/mongostore"
	"tripkit.example/tripkit/internal/identity"
	"tripkit.example/tripkit/internal/secret"
	"tripkit.example/tripkit/pipeline"
)

// A result is what came of one URL.
type result struct {
	URL      string `json:"url"`
	FinalURL string `json:"final_url"`
	Status   int    `json:"status"`
	Bytes    int64  `json:"bytes"`
	SHA256   string `json:"sha256"`
	Cache    string `json:"cache"`
	Attempts int    `json:"attempts"`
	Error    string `json:"error"`
	Skipped  bool   `json:"skipped,omitempty"`
	File     string `json:"file,omitempty"`

	id     string
	gaveUp bool // on an answer that was worth another attempt
}

func (r result) failed() bool {
	switch r.Status {
	case http.StatusProxyAuthRequired, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	}
	return r.Error != "" && !r.Skipped || r.gaveUp || r.Status >= http.StatusInternalServerError
}

// idOf tells apart what redaction makes look alike: URLs that differ only in a secret,
// and one URL for several accounts.
func idOf(req *http.Request) string {
	account := identity.Account(req, "")
	sum := sha256.Sum256(fmt.Appendf(account[:], "%s\n%s", req.Host, req.URL))
	return hex.EncodeToString(sum[:16])
}

// redacted keeps the fragment, so that a result can be matched to its line of the list.
func redacted(rawURL string) string {
	rawURL, fragment, found := strings.Cut(strings.TrimSpace(rawURL), "#")
	if !found {
		return secret.RawURL(rawURL)
	}
	return secret.RawURL(rawURL) + "#" + secret.RawURL("?" + fragment)[1:]
}

func openResults(out, job string, opened *stores, patience *patience) (*pipeline.Pipeline[result], error) {
	sink, err := openSink(out, job, opened, patience)
	if err != nil {
		return nil, err
	}
	return pipeline.New(pipeline.Config[result]{Sink: sink, Key: func(r result) string { return r.id }})
}

func openSink(out, job string, opened *stores, patience *patience) (pipeline.Sink[result], error) {
	if out == "" || out == "-" {
		return pipeline.NewJSONLines[result](patience.console.stdout()), nil
	}
	p, err := parsePlace("--out", out, inFiles, inMongo)
	if err != nil {
		return nil, err
	}
	if p.kind == inMongo {
		return openCollections(p, job, opened, patience)
	}
	file, err := pipeline.OpenJSONLines[result](p.address)
	return opened.keep(file, err)
}

// openCollections keeps failures and skips apart, so that none replaces a page that another
// worker or an earlier run has fetched.
func openCollections(p place, job string, opened *stores, patience *patience) (pipeline.Sink[result], error) {
	db, err := opened.openMongo(p)
	if err != nil {
		return nil, err
	}
	byFailure := map[bool]*mongostore.Sink[result]{}
	for failed, name := range map[bool]string{false: job, true: job + "_failures"} {
		if byFailure[failed], err = mongostore.NewSink[result](db, mongostore.SinkConfig{Job: name}); err != nil {
			return nil, usageError{err}
		}
	}
	ctx, cancel := context.WithTimeout(patience.run, serverTimeout)
	defer cancel()
	if err := db.Client().Ping(ctx, nil); err != nil {
		return nil, fmt.Errorf("%s: MongoDB: %w", p.flag, err)
	}
	// Each write is the one result of a page.
	return pipeline.SinkFunc[result](func(ctx context.Context, records []pipeline.Record[result]) error {
		sink := byFailure[records[0].Item.outcome() != fetched]
		return patience.persist(ctx, func() error { return sink.Write(ctx, records) })
	}), nil
}
