package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-scheduler/muster/tests/gangcheck"
	"github.com/muster-scheduler/muster/tests/sandbox"
)

// venue is a kind of sandbox. One plays one case at a time, so the cases are dealt out among a few shards.
type venue struct {
	name    string
	options sandbox.Options
	shards  int
}

var (
	plain      = &venue{name: "plain", shards: 4}
	builtin    = &venue{name: "builtin", options: sandbox.Options{Builtin: true}, shards: 1}
	withClaims = &venue{name: "claims", options: sandbox.Options{ClaimControllers: true}, shards: 2}
	withEvict  = &venue{name: "evict", options: sandbox.Options{Evict: true}, shards: 1}
	withLabels = &venue{name: "labels", options: sandbox.Options{TopologyLabels: []string{"block", "rack"}}, shards: 1}
)

func venueOf(file string) *venue {
	switch filepath.Base(filepath.Dir(file)) {
	case "volumes", "devices":
		return withClaims
	case "builtin":
		return builtin
	case "evict":
		return withEvict
	case "racks":
		return withLabels
	}
	return plain
}

// To play one case: go test ./tests/e2e -run 'TestCases/plain/core/plain-pod'.
func TestCases(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("../cases/*/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	byVenue := map[*venue][]string{}
	for _, file := range files {
		byVenue[venueOf(file)] = append(byVenue[venueOf(file)], file)
		// These must pass whoever runs the Kubeflow kinds.
		if folder := filepath.Base(filepath.Dir(file)); folder == "jobs" || folder == "mpi" {
			byVenue[builtin] = append(byVenue[builtin], file)
		}
	}
	for v, files := range byVenue {
		for shard := range v.shards {
			t.Run(fmt.Sprint(v.name, shard), func(t *testing.T) {
				t.Parallel()
				shared := startSandbox(t, v.options)
				for i := shard; i < len(files); i += v.shards {
					shared.runCase(files[i])
				}
			})
		}
	}
}

func (c *cluster) runCase(file string) {
	name := strings.TrimSuffix(strings.TrimPrefix(file, "../cases/"), ".yaml")
	c.t.Run(name, func(t *testing.T) {
		c.in(t).must(gangcheck.RunCase(t.Context(), c.Kubeconfig, file))
	})
}
