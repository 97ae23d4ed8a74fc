// Package pipeline takes scraped items through ordered stages into a [Sink], and
// acknowledges their request only once they are safely written.
package pipeline
