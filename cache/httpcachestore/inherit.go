package httpcachestore

import (
	"bufio"
	"bytes"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"tripkit.example/tripkit/cache"
	"tripkit.example/tripkit/internal/link"
	"tripkit.example/tripkit/internal/secret"
)

// ReadThrough returns store, with the folder that a diskcache wrote in dir behind
// it. On a miss, an old response is revalidated and, if it still holds, moves
// into store without a download. The old folder is never changed.
//
// Old entries have no identity, so a request with credentials reuses one only if
// the origin confirms its ETag, and it does not record other credentials.
func ReadThrough(dir string, store cache.Store) (cache.Store, error) {
	if store == nil {
		return nil, errors.New("httpcachestore: store is nil")
	}
	if _, err := os.Stat(filepath.Clean(dir) + string(filepath.Separator)); err != nil {
		return nil, fmt.Errorf("httpcachestore: dir: %w", err)
	}
	return oldFolder{store, dir}, nil
}

type oldFolder struct {
	cache.Store
	dir string
}

func (f oldFolder) Inherited(req *http.Request) (http.Header, []byte) {
	name := md5.Sum([]byte(req.URL.String()))
	dump, _ := os.ReadFile(filepath.Join(f.dir, hex.EncodeToString(name[:]))) // unreadable is a miss
	return parseDump(dump, req)
}

// variedPrefix starts the fields in which httpcache keeps request values, tokens included.
const variedPrefix = "X-Varied-"

// parseDump reads what httputil.DumpResponse wrote.
func parseDump(dump []byte, req *http.Request) (http.Header, []byte) {
	if len(dump) == 0 {
		return nil, nil
	}
	resp, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(dump)), nil)
	if err != nil {
		return nil, nil
	}
	defer resp.Body.Close()
	// A dump with no length cannot show that it is whole. A kill or a full disk cuts
	// one at the end of a page, so those are passed over.
	maybeCut := resp.ContentLength < 0 && len(resp.TransferEncoding) == 0 && len(dump)%4096 == 0
	body, err := io.ReadAll(resp.Body)
	if err != nil || maybeCut || resp.StatusCode != http.StatusOK || !suits(resp.Header, link.CanonicalHeader(req.Header)) {
		return nil, nil
	}
	for name := range resp.Header {
		if strings.HasPrefix(name, variedPrefix) {
			delete(resp.Header, name)
		}
	}
	return resp.Header, body
}

// suits leaves credentials to the ETag only if none were recorded, since no ETag vouches for a header.
func suits(stored, asked http.Header) bool {
	for name := range strings.SplitSeq(strings.Join(stored["Vary"], ","), ",") {
		name = http.CanonicalHeaderKey(strings.TrimSpace(name))
		recorded := stored.Get(variedPrefix + name)
		if name == "*" || recorded != asked.Get(name) && (recorded != "" || secret.ClassifyField(name) == secret.Public) {
			return false
		}
	}
	return strings.Contains(asked.Get("Accept-Encoding"), stored.Get("Content-Encoding"))
}
