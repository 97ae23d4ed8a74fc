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
	p = page{URL: base.String(), Status: resp.StatusCode}
	if resp.StatusCode != http.StatusOK || !strings.Contains(contentType, "html") {
		return p, nil, nil
	}
	text, err := charset.NewReader(resp.Body, contentType)
	if errors.Is(err, io.EOF) {
		return p, nil, nil
	} else if err != nil {
		return p, nil, err
	}
	document, err := html.Parse(text)
	if err != nil {
		return p, nil, err
	}
	for node := range document.Descendants() {
		switch target := href(node, base); {
		case node.DataAtom == atom.Title && p.Title == "" && node.FirstChild != nil:
			p.Title = node.FirstChild.Data
		case node.DataAtom == atom.Base && target != nil:
			base = target
		case node.DataAtom == atom.A && target != nil && strings.HasPrefix(target.Scheme, "http"):
			links = append(links, withoutFragment(target))
		}
	}
	return p, links, nil
}

// href returns nil for a node that has none, or a malformed one.
func href(node *html.Node, base *url.URL) (target *url.URL) {
	for _, attribute := range node.Attr {
		if attribute.Key == "href" {
			target, _ = base.Parse(strings.TrimSpace(attribute.Val))
		}
	}
	return target
}

func withoutFragment(u *url.URL) *url.URL {
	u.Fragment, u.RawFragment = "", ""
	return u
}
