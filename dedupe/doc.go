// Package dedupe keeps a client from fetching the same thing twice.
//
// A [Coalescer] joins identical requests that are in flight at the same time. It
// shares only what a cache could reuse, so it is safe on any client.
//
// A [Guard] refuses requests that were completed before, in this run or an earlier
// one, and keeps that record in a [Set]. It suits scrapers, and would break polling.
package dedupe
