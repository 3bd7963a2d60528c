package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-scheduler/muster/tests/gangcheck"
	"github.com/muster-scheduler/muster/tests/sandbox"
)

// A sandbox plays one case at a time, so the cases are dealt out among a few.
const caseShards = 3

// To play one case: go test ./tests/e2e -run 'TestCases//core/plain-pod'.
func TestCases(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("../cases/*/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	for shard := range caseShards {
		t.Run(fmt.Sprint("shard", shard), func(t *testing.T) {
			t.Parallel()
			shared := startSandbox(t, sandbox.Options{})
			for i := shard; i < len(files); i += caseShards {
				name := strings.TrimSuffix(strings.TrimPrefix(files[i], "../cases/"), ".yaml")
				t.Run(name, func(t *testing.T) {
					c := shared.in(t)
					c.must(gangcheck.RunCase(t.Context(), c.Kubeconfig, files[i]))
				})
			}
		})
	}
}
