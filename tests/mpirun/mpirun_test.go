// Package mpirun_test runs Debian's OpenMPI, MPICH and sshd in the pods that Muster makes. Each pod has its own
// network, host name and files, and is given only the commands, variables and volumes of its spec.
package mpirun_test

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/muster-scheduler/muster/tests/sandbox"
	"github.com/muster-scheduler/muster/tests/sandbox/sandboxtest"
)

// patience bounds the whole test. It is no claim about speed.
const patience = 2 * time.Minute

// ranks has, for each job in testdata, the hosts on which its ranks must run.
var ranks = map[string]string{
	"openmpi": "openmpi-worker-0 openmpi-worker-0 openmpi-worker-1 openmpi-worker-1",
	"mpich":   "mpich-worker-0 mpich-worker-0 mpich-worker-1 mpich-worker-1",
	"volcano": "volcano-worker-0 volcano-worker-1",
}

func TestMPIRun(t *testing.T) {
	for _, probe := range []string{"unshare --net --mount ip link", "mpirun.openmpi -V", "mpirun.mpich --version", "/usr/sbin/sshd -V", "/usr/bin/python3 -c 'import mpi4py'"} {
		if err := exec.CommandContext(t.Context(), "sh", "-c", probe).Run(); err != nil {
			t.Skipf("needs root, and Debian's iproute2, mpich, openmpi-bin, openssh-server and python3-mpi4py: %s: %v", probe, err)
		}
	}
	s := sandboxtest.Start(t, sandbox.Options{Builtin: true})
	kube, err := s.Client()
	must(t, err)
	node := newNode(t, kube)
	jobs, err := sandbox.ReadManifest(os.DirFS("testdata"), "jobs.yaml")
	must(t, err)
	must(t, s.Create(t.Context(), jobs...))

	err = wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		node.sync()
		jobs = slices.DeleteFunc(jobs, func(job *unstructured.Unstructured) bool {
			return kube.Get(ctx, client.ObjectKeyFromObject(job), job) == nil && succeeded(job)
		})
		return len(jobs) == 0, nil
	})
	output := node.output()
	if err != nil {
		t.Fatalf("job %s has not succeeded: %v\n%s", jobs[0].GetName(), jobs[0].Object["status"], output)
	}
	for job, hosts := range ranks {
		if !strings.Contains(output, "ranks: "+hosts+"\n") {
			t.Errorf("job %s did not run its ranks on %s:\n%s", job, hosts, output)
		}
	}
}

func succeeded(job *unstructured.Unstructured) bool {
	phase, _, _ := unstructured.NestedString(job.Object, "status", "state", "phase")
	launchers, _, _ := unstructured.NestedInt64(job.Object, "status", "replicaStatuses", "Launcher", "succeeded")
	return phase == "Completed" || launchers == 1
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
