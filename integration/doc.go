// Package integration tests the stack inside real clients, and soaks it. It is a module
// of its own so that those clients stay out of everyone's go.mod.
package integration
