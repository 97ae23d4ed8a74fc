package secret

import (
	"hash/maphash"
	"strings"
	"sync/atomic"
)

// maxRemembered is the longest name that takes a place in knownFields.
const maxRemembered = 64

type knownField struct {
	name  string
	class Class
}

var (
	// A place goes to the first name that hashes to it, so odd names can only cost time.
	knownFields [1024]atomic.Pointer[knownField]
	fieldSeed   = maphash.MakeSeed()
)

// ClassifyField is [Classify] for the name of a header. Each layer asks about each
// field of each request, so it remembers its answers.
func ClassifyField(name string) Class {
	switch name { // nearly every request has these
	case "Accept", "Accept-Encoding", "Accept-Language", "User-Agent", "Content-Type", "Referer", "Cache-Control":
		return Public
	}
	place := &knownFields[maphash.String(fieldSeed, name)%uint64(len(knownFields))]
	known := place.Load()
	if known != nil && known.name == name {
		return known.class
	}
	class := Classify(name)
	if known == nil && len(name) <= maxRemembered {
		place.Store(&knownField{strings.Clone(name), class})
	}
	return class
}
