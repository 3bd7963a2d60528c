package launchergate_test

import (
	"fmt"
	"slices"
	"testing"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/launchergate"
	"github.com/muster-scheduler/muster/shared/core"
)

// job is the objects of a gated MPIJob. As newJob makes them, its launcher may start.
type job struct {
	*sim.Sim
	mpi      *mpi.MPIJob
	launcher *batchv1.Job
	workers  []*corev1.Pod
	// group is nil for a job without gang scheduling.
	group *scheduling.PodGroup
	// said is the gate's decisions: the generation, then the cause or "open".
	said []string
}

func newJob() *job {
	j := &job{Sim: sim.NewWith(sim.Settings(), map[events.Service]core.New{events.Gate: launchergate.NewCore})}
	j.OnDecision = func(decision events.Event) {
		release, word := decision.(*events.Release), "open"
		if release.Why != nil {
			word = string(release.Why.Cause)
		}
		j.said = append(j.said, fmt.Sprint(release.Generation, " ", word))
	}
	j.mpi = sim.GatedMPIJob("pi", 2, &corev1.Pod{}, &corev1.Pod{})
	j.Apply(j.mpi)
	j.launcher = &batchv1.Job{ObjectMeta: j.owned("pi-launcher"), Spec: batchv1.JobSpec{Suspend: new(true)}}
	j.launcher.Annotations = map[string]string{events.SyncedAnnotation: "1"}
	for i := range 2 {
		j.workers = append(j.workers, &corev1.Pod{
			ObjectMeta: j.owned(fmt.Sprint("pi-worker-", i)), Spec: corev1.PodSpec{NodeName: "a"},
			Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		})
	}
	return j
}

func (j *job) owned(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: sim.Namespace, Name: name, OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(j.mpi, mpi.SchemeGroupVersionKind)}}
}

// apply stores copies of the objects, the launcher last.
func (j *job) apply() {
	j.Apply(j.mpi.DeepCopy())
	if j.group != nil {
		j.Apply(j.group.DeepCopy())
	}
	for _, worker := range j.workers {
		j.Apply(worker.DeepCopy())
	}
	j.Apply(j.launcher.DeepCopy())
}

func closed(generation int, cause events.Cause) string { return fmt.Sprint(generation, " ", cause) }

func TestFirstDecision(t *testing.T) {
	notReady := []string{closed(1, events.WorkersNotReady)}
	for name, test := range map[string]struct {
		edit func(*job)
		want []string
	}{
		"opens when all workers are Ready":        {func(*job) {}, []string{"1 open"}},
		"waits for a worker that is not Ready":    {func(j *job) { j.workers[1].Status.Conditions = nil }, notReady},
		"waits for as many as the spec asks for":  {func(j *job) { j.workers = j.workers[:1] }, notReady},
		"does not count a terminating worker":     {func(j *job) { j.workers[1].DeletionTimestamp = new(metav1.NewTime(j.Now())) }, notReady},
		"does not count an earlier job's worker":  {func(j *job) { j.workers[1].OwnerReferences[0].UID = "earlier" }, notReady},
		"stays closed while the job is suspended": {func(j *job) { j.mpi.Spec.RunPolicy.Suspend = new(true) }, []string{closed(1, events.JobInactive)}},
		"waits for the PodGroup to be admitted":   {func(j *job) { j.group = &scheduling.PodGroup{ObjectMeta: j.owned("pi")} }, []string{closed(1, events.NotAdmitted)}},
		"waits for the operator to sync":          {func(j *job) { j.mpi.Generation = 2 }, []string{closed(2, events.NotSynced)}},
		"ignores a job that is not gated":         {func(j *job) { j.mpi.Spec.LauncherCreationPolicy = mpi.LauncherCreationPolicyAtStartup }, nil},
		"ignores a launcher that has finished": {func(j *job) {
			j.launcher.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobFailed, Status: corev1.ConditionTrue}}
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob()
			test.edit(j)
			j.apply()
			if !slices.Equal(j.said, test.want) {
				t.Errorf("the gate said %q, want %q", j.said, test.want)
			}
		})
	}
}

func TestDecisionAfterTheGateHasOpened(t *testing.T) {
	start := func(j *job) { j.launcher.Spec.Suspend = new(false); j.apply() }
	for name, test := range map[string]struct {
		edit func(*job)
		want []string
	}{
		"a new leader does not repeat it": {func(j *job) { j.Restart() }, nil},
		"it closes if a worker turns unready before the launcher starts": {
			func(j *job) { j.workers[0].Status.Conditions = nil }, []string{closed(1, events.WorkersNotReady)},
		},
		"it never closes on a launcher that runs": {func(j *job) { start(j); j.workers[0].Status.Conditions = nil }, nil},
		"it closes when the job is suspended": {func(j *job) {
			start(j)
			j.mpi.Generation, j.mpi.Spec.RunPolicy.Suspend, j.launcher.Spec.Suspend = 2, new(true), new(true)
		}, []string{closed(2, events.JobInactive)}},
		"a closed gate is decided again for each generation": {func(j *job) {
			j.mpi.Generation = 2
			j.apply()
			j.mpi.Generation = 3
		}, []string{closed(2, events.NotSynced), closed(3, events.NotSynced)}},
		"it holds for one generation only": {func(j *job) {
			j.launcher.Annotations[events.SyncedAnnotation], j.mpi.Generation = "2", 2
		}, []string{closed(2, events.NotSynced), "2 open"}},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob()
			j.apply()
			test.edit(j)
			j.apply()
			if want := append([]string{"1 open"}, test.want...); !slices.Equal(j.said, want) {
				t.Errorf("the gate said %q, want %q", j.said, want)
			}
		})
	}
}
