package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// A place is where a store is: a path, or the URL of a database.
type place struct {
	flag    string
	kind    placeKind
	address string // may hold a password, so it is never shown
}

type placeKind string

const (
	inFiles  placeKind = "a path"
	inSQLite placeKind = "sqlite:PATH"
	inRedis  placeKind = "redis://"
	inMongo  placeKind = "mongodb://"
)

var kindOfScheme = map[string]placeKind{
	"sqlite": inSQLite, "redis": inRedis, "rediss": inRedis, "mongodb": inMongo, "mongodb+srv": inMongo,
}

// A scheme has two letters or more, since one is a drive on Windows.
var schemePrefix = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+]+):(//)?`)

// parsePlace refuses a URL of any other kind, which would else become a folder that
// is named after its password.
func parsePlace(flag, text string, accepted ...placeKind) (place, error) {
	p := place{flag, inFiles, text}
	if match := schemePrefix.FindStringSubmatch(text); match != nil {
		scheme := strings.ToLower(match[1])
		if kind, known := kindOfScheme[scheme]; kind == inSQLite {
			p.kind, p.address = kind, text[len(match[0]):]
		} else if known || match[2] != "" {
			p.kind, p.address = kind, scheme+text[len(scheme):]
		}
	}
	if p.address == "" || !slices.Contains(accepted, p.kind) {
		kinds := make([]string, len(accepted))
		for i, kind := range accepted {
			kinds[i] = string(kind)
		}
		return p, usageError{fmt.Errorf("%s takes %s", flag, strings.Join(kinds, " or "))}
	}
	p.address = atHome(p.address)
	return p, nil
}

// atHome expands a leading ~/, which a shell leaves alone after "=" or "sqlite:".
func atHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

// exists takes an empty file for no database, since opening it would make it one.
func (p place) exists(path string) error {
	info, err := os.Stat(path)
	if err == nil && p.kind == inSQLite && info.Size() == 0 {
		return fmt.Errorf("%s is empty", path)
	}
	return err
}

func cachePlace(text string) (place, error) {
	return parsePlace("--cache", text, inFiles, inSQLite, inRedis)
}

func seenPlace(text string) (place, error) {
	return parsePlace("--seen", text, inFiles, inSQLite, inRedis, inMongo)
}

func (p place) isLocal() bool { return p.kind == inFiles || p.kind == inSQLite }

// malformed does not pass on the driver's error, which may quote the password.
func (p place) malformed() error {
	return usageError{fmt.Errorf("%s is not a usable %s URL; in a password, write @ / : ? # %% as %%XX", p.flag, p.kind)}
}
