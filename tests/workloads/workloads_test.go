package workloads_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster-scheduler/muster/deploy/examples"
	"github.com/muster-scheduler/muster/tests/gangcheck"
)

var testdata = os.DirFS("testdata")

// kinds each take two of the cluster's four nodes.
var kinds = []kind{
	{name: "lws", files: examples.Workloads, file: "workloads/leaderworkerset.yaml", spec: "replicas: 1", pods: 2},
	{name: "lws-leader-first", files: examples.Workloads, file: "workloads/leaderworkerset.yaml", spec: "replicas: 1, startupPolicy: LeaderReady", pods: 2},
	{name: "raycluster", files: examples.Workloads, file: "workloads/raycluster.yaml", pods: 3},
	{name: "rayjob", files: examples.Workloads, file: "workloads/rayjob.yaml", pods: 4, last: "!ray.io/node-type", outcome: "Complete", outcomeField: "jobDeploymentStatus"},
	{name: "statefulset", files: examples.Workloads, file: "workloads/statefulset.yaml", pods: 2},
	{name: "jobset", files: testdata, file: "jobset.yaml", pods: 4, last: "job-name", outcome: "Completed", outcomeField: "terminalState"},
	{name: "jobset-launcher", files: testdata, file: "jobset-launcher.yaml", pods: 3, last: "jobset.sigs.k8s.io/replicatedjob-name=launcher", outcome: "Completed", outcomeField: "terminalState"},
	{name: "jobset-steps", files: testdata, file: "jobset-steps.yaml", pods: 2, first: "jobset.sigs.k8s.io/replicatedjob-name=fetch", last: "job-name", outcome: "Completed", outcomeField: "terminalState"},
}

// The subtests share a cluster, one after another. To run one: go test ./tests/workloads -run 'TestWorkloads/turns/rayjob'.
func TestWorkloads(t *testing.T) {
	s := startCluster(t)
	for _, k := range kinds {
		t.Run("turns/"+k.name, func(t *testing.T) {
			awaitNoPods(t, s)
			takeTurns(t, s, k, k, k, k)
		})
	}
	t.Run("turns/mixed", func(t *testing.T) {
		awaitNoPods(t, s)
		takeTurns(t, s, kinds...)
	})

	files, err := filepath.Glob("testdata/cases/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("found no cases: %v", err)
	}
	for _, file := range files {
		t.Run("cases/"+strings.TrimSuffix(filepath.Base(file), ".yaml"), func(t *testing.T) {
			awaitNoPods(t, s)
			must(t, gangcheck.RunCase(t.Context(), s.Kubeconfig, file))
		})
	}
}
