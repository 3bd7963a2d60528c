package reservations_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
	"github.com/muster-scheduler/muster/services/jobcontroller"
)

// deadlines are the activeDeadlineSeconds of a PyTorchJob and of its one pod. Zero is none.
type deadlines struct{ job, pod time.Duration }

// submit starts the job. The pod that it returns has a scheduling gate.
func (d deadlines) submit(t *testing.T, s *sim.Sim, name string) *corev1.Pod {
	t.Helper()
	deadline := "null"
	if d.job > 0 {
		deadline = fmt.Sprint(d.job.Seconds())
	}
	job := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(fmt.Appendf(nil, `
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {namespace: default, name: %s}
spec:
  runPolicy: {activeDeadlineSeconds: %s, cleanPodPolicy: Running}
  pytorchReplicaSpecs: {Master: {template: {spec: {containers: [{name: pytorch, image: train}]}}}}`, name, deadline), job); err != nil {
		t.Fatal(err)
	}
	s.Apply(job)
	group, pod := sim.PodGroup(name, 1), sim.Pod(name+"-master-0", name, "master", "gpu=1")
	group.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, job.GroupVersionKind())}
	pod.OwnerReferences, pod.Spec.SchedulingGates = group.OwnerReferences, []corev1.PodSchedulingGate{{Name: "later"}}
	if d.pod > 0 {
		pod.Spec.ActiveDeadlineSeconds = new(int64(d.pod.Seconds()))
	}
	s.Apply(group, pod)
	return pod
}

// Two jobs have started 50 minutes before their pods can be bound. The first takes one of two nodes,
// and a gang reserves both. The second may run on the free one if it ends no later than the first.
func TestBackfillByTheDeadlinesOfJobs(t *testing.T) {
	t.Parallel()
	const minute = time.Minute
	for name, c := range map[string]struct {
		first, second deadlines
		// stockOperator runs the jobs, until Muster takes over if it does.
		stockOperator, takesOver bool
		want                     bool
	}{
		"a pod fits into what is left of a job's deadline": {first: deadlines{job: 60 * minute}, second: deadlines{pod: 9 * minute}, want: true},
		"the time before that job's bind is not left":      {first: deadlines{job: 60 * minute}, second: deadlines{pod: 11 * minute}},
		"a job needs only what is left of its deadline":    {first: deadlines{pod: 11 * minute}, second: deadlines{job: 60 * minute}, want: true},
		"it needs all of that":                             {first: deadlines{pod: 9 * minute}, second: deadlines{job: 60 * minute}},
		"the stock operator does not end a job on time":    {first: deadlines{pod: 90 * minute}, second: deadlines{job: 60 * minute}, stockOperator: true},
		"a deadline counts once Muster takes the job over": {first: deadlines{pod: 90 * minute}, second: deadlines{job: 60 * minute}, stockOperator: true, takesOver: true, want: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runsJobs, cores := sim.Settings(), sim.Cores()
			runsJobs.RunKinds, cores[events.Jobs] = []events.JobKind{events.KindPyTorch}, jobcontroller.NewCore
			s := sim.NewWith(sim.Settings(), cores)
			if !c.stockOperator {
				s.Configure(runsJobs)
			}
			s.Apply(sim.Node("a", "gpu=1"), sim.Node("b", "gpu=1"))
			first, second := c.first.submit(t, s, "first"), c.second.submit(t, s, "second")
			s.Advance(50 * minute)

			open := func(pod *corev1.Pod) {
				pod = pod.DeepCopy()
				pod.Spec.SchedulingGates = nil
				s.Apply(pod)
			}
			open(first)
			big := []*corev1.Pod{sim.Pod("big-0", "big", "", "gpu=1"), sim.Pod("big-1", "big", "", "gpu=1")}
			big[0].Spec.Priority = new(int32(1))
			s.Apply(sim.PodGroup("big", 2), big[0], big[1])
			open(second)
			s.Advance(5 * time.Second)
			if c.takesOver {
				s.Configure(runsJobs)
			}
			if got := sim.Get(s, second).Spec.NodeName != ""; got != c.want {
				t.Errorf("the second job is bound: %t", got)
			}
		})
	}
}
