package main

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
)

// A page is the item that is saved.
type page struct {
	URL    string `json:"url"`
	Status int    `json:"status"`
	Title  string `json:"title,omitempty"`
}

func scrape(resp *http.Response) (p page, links []*url.URL, err error) {
	base, contentType := resp.Request.URL, resp.Header.Get("Content-Type")
	p = page{URL: base.Redacted(), Status: resp.StatusCode}
	if resp.StatusCode != http.StatusOK || !strings.Contains(contentType, "html") {
		return p, nil, nil
	}
	text, err := charset.NewReader(resp.Body, contentType)
	if errors.Is(err, io.EOF) {
		return p, nil, nil
	} else if err != nil {
		return p, nil, err
	}
	// Unlike a parser, a tokenizer takes any depth of unclosed tags.
	tokens := html.NewTokenizer(text)
	for tokens.Next() != html.ErrorToken {
		tag := tokens.Token()
		switch target := href(tag, base); {
		case tag.DataAtom == atom.Title && tag.Type == html.StartTagToken && p.Title == "" && tokens.Next() == html.TextToken:
			p.Title = tokens.Token().Data
		case tag.DataAtom == atom.Base && target != nil:
			base = target
		case tag.DataAtom == atom.A && target != nil && strings.HasPrefix(target.Scheme, "http"):
			links = append(links, sendable(target))
		}
	}
	if !errors.Is(tokens.Err(), io.EOF) {
		return p, nil, tokens.Err()
	}
	return p, links, nil
}

// href returns nil for a tag that has none, or a malformed one.
func href(tag html.Token, base *url.URL) (target *url.URL) {
	for _, attribute := range tag.Attr {
		if attribute.Key == "href" {
			target, _ = base.Parse(strings.TrimSpace(attribute.Val))
		}
	}
	return target
}

// sendable drops the fragment, and escapes the spaces that net/url leaves in a query.
func sendable(u *url.URL) *url.URL {
	u.Fragment, u.RawFragment, u.RawQuery = "", "", strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u
}
