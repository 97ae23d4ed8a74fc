package main

import (
	"fmt"
	"net/url"
	"os"
	"strings"
)

// checkProxies refuses a proxy that net/http cannot read, since it would then go to the
// site directly and say nothing. The error does not quote it, as it may hold a password.
func checkProxies() error {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
		if proxy := os.Getenv(name); proxy != "" && !isProxyURL(proxy) {
			return usageError{fmt.Errorf("%s is not a usable URL; in a password, write @ / : ? # %% as %%XX", name)}
		}
	}
	return nil
}

// isProxyURL takes an @ after the host for the end of a password that cut the host short.
func isProxyURL(text string) bool {
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && !strings.Contains(u.Path+u.RawQuery+u.Fragment, "@")
}
