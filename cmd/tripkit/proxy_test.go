package main

import (
	"testing"

	"tripkit.example/tripkit/internal/testkit"
)

func TestAMalformedProxyIsRefusedAndNotBypassed(t *testing.T) {
	sh, site := newShell(t), serve(t, echo)
	fetch := func(name, proxy string) *process {
		p := sh.command("fetch", site.URL) // on loopback, so no proxy is dialled
		p.Env = append(p.Env, "HTTP_PROXY=", "HTTPS_PROXY=", "http_proxy=", "https_proxy=", name+"="+proxy)
		return p.start()
	}
	for _, proxy := range []string{
		"http://ann:hush%zz@127.0.0.1:1", "ann:hush%zz@127.0.0.1:1", "http://ann:hush#1@127.0.0.1:1",
		"http://ann:12/hush@127.0.0.1:1", "http://127.0.0.1:1 ", "http://",
	} {
		fetch("HTTP_PROXY", proxy).exits(exitUsage).said("HTTP_PROXY").hid("hush")
		fetch("https_proxy", proxy).exits(exitUsage).said("https_proxy").hid("hush")
	}
	testkit.Equal(t, "requests", site.requests(), 0)
	for _, proxy := range []string{"127.0.0.1:1", "localhost:1", "ann:a%25@localhost:1", "http://ann:a@b@[::1]:1/", "socks5://127.0.0.1:1"} {
		fetch("HTTPS_PROXY", proxy).exits(0)
	}
}
