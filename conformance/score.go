package conformance

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A run is what run.ts prints.
type run struct {
	LongestStall time.Duration
	Results      []result
}

type result struct {
	ID, Kind  string
	DependsOn []string
	Failure   string
}

// failure returns why a test failed, or "". It passes only if all that it depends on does.
func (r run) failure(id string) string {
	i := slices.IndexFunc(r.Results, func(test result) bool { return test.ID == id })
	if i < 0 {
		return "not in this profile"
	}
	for _, needed := range r.Results[i].DependsOn {
		if r.failure(needed) != "" {
			return "depends on " + needed
		}
	}
	return r.Results[i].Failure
}

// tally returns the number of tests of a kind, and the failures among them.
func (r run) tally(kind string) (total int, failures map[string]string) {
	failures = map[string]string{}
	for _, test := range r.Results {
		if test.Kind == kind {
			total++
			if why := r.failure(test.ID); why != "" {
				failures[test.ID] = why
			}
		}
	}
	return total, failures
}

func (r run) String() string {
	var scores []string
	for _, kind := range []string{"required", "optimal", "check"} {
		total, failures := r.tally(kind)
		scores = append(scores, fmt.Sprintf("%s %d/%d", kind, total-len(failures), total))
	}
	return strings.Join(scores, ", ")
}
