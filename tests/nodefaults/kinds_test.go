package nodefaults_test

import (
	"slices"
	"testing"

	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/plan"
	"github.com/muster-scheduler/muster/shared/jobkind"
)

// kind is a workload of two pods, a head and a worker. No job has a retry to spend.
type kind struct {
	name, manifest string
	// job is empty if Muster only schedules the pods.
	job events.JobKind
	// Policy goes into the manifest.
	Policy string
	// headIsStruck puts the head on the faulty node, in place of the worker.
	headIsStruck bool
	// drained is what a plan says of the loss of that pod. It takes the only pod of a role for a head, unless that is a master's worker.
	drained plan.Fate
	// atFault is the state in which the pod's own failure leaves the job.
	atFault string
}

const failed = string(batch.Failed) // Kubeflow's condition has the same name

var kinds = []kind{
	{
		name: "vcjob-restart", manifest: "volcano.yaml", job: events.KindVolcano, Policy: "{events: [PodEvicted, PodFailed], action: RestartJob}",
		drained: plan.Restarts, atFault: failed,
	},
	{
		name: "vcjob-abort", manifest: "volcano.yaml", job: events.KindVolcano, Policy: "{event: PodFailed, action: AbortJob}",
		drained: plan.LosesHead, atFault: string(batch.Aborted),
	},
	{name: "mpi-worker", manifest: "mpi.yaml", job: events.KindMPI, Policy: "AtStartup", drained: plan.LosesHead, atFault: failed},
	{name: "mpi-launcher", manifest: "mpi.yaml", job: events.KindMPI, Policy: "WaitForWorkersReady", headIsStruck: true, drained: plan.LosesHead, atFault: failed},
	{name: "pytorch", manifest: "pytorch.yaml", job: events.KindPyTorch, Policy: "Never", drained: plan.Replaced, atFault: failed},
	{name: "tf", manifest: "tf.yaml", job: events.KindTF, Policy: "ExitCode", headIsStruck: true, drained: plan.LosesHead, atFault: failed},
	{name: "paddle", manifest: "paddle.yaml", job: events.KindPaddle, Policy: "OnFailure", drained: plan.Replaced, atFault: failed},
	{name: "statefulset", manifest: "statefulset.yaml", drained: plan.Replaced},
}

func (k kind) isRunByMuster() bool { return k.job != "" }

func (k kind) restartsWhole() bool { return k.drained == plan.Restarts }

// HasTopology is for the manifests. The kinds that cannot ask for a network topology keep to a rack by pod affinity.
func (k kind) HasTopology() bool { return k.job == events.KindVolcano }

// Container is for the manifests.
func (k kind) Container() string {
	if !k.isRunByMuster() {
		return ""
	}
	return jobkind.Named(k.job).Container
}

func TestEveryKindOfJobIsCovered(t *testing.T) {
	for _, job := range jobkind.All {
		if !slices.ContainsFunc(kinds, func(k kind) bool { return k.job == job.Name }) {
			t.Errorf("no fault strikes a %s", job.Name)
		}
	}
}
