package simtest

import (
	"math"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/sim"
)

// jobSet has the fields that transcripts set.
type jobSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Steps   []step `json:"replicatedJobs"`
		Suspend bool   `json:"suspend"`
	} `json:"spec"`
	Status struct {
		Steps         []stepStatus `json:"replicatedJobsStatus"`
		TerminalState string       `json:"terminalState"`
	} `json:"status"`
}

type step struct {
	Name      string                  `json:"name"`
	Template  batchv1.JobTemplateSpec `json:"template"`
	DependsOn []dependency            `json:"dependsOn"`
}

type dependency struct {
	Name   string `json:"name"`
	Status string `json:"status"`
}

type stepStatus struct {
	Name      string `json:"name"`
	Succeeded int    `json:"succeeded"`
}

// trainJob makes what Kubeflow Trainer does: a JobSet, and a PodGroup that sums all its steps.
func (p *player) trainJob(t *testing.T, c sim.Command) {
	t.Helper()
	name := c.Words[0]
	group, sum := sim.PodGroup(name, 0), events.Resources{}
	group.Spec.Queue = c.Options["queue"]
	group.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: "trainer.kubeflow.org/v1alpha1", Kind: "TrainJob", Name: name, UID: types.UID(name), Controller: new(true),
	}}
	set := &jobSet{TypeMeta: metav1.TypeMeta{APIVersion: events.JobSetAPIVersion, Kind: events.JobSetKind}, ObjectMeta: group.ObjectMeta}
	for line := range strings.Lines(c.Overlay) {
		role, arguments, err := datadriven.ParseLine(line)
		if err != nil {
			t.Fatal(err)
		}
		c := sim.ParseCommand(&datadriven.TestData{CmdArgs: arguments}, "count", "Ready", "Complete")
		pod, count := sim.Pod("", name, role, c.Amounts...), max(1, c.Number("count"))
		next := step{Name: role}
		next.Template.Spec = batchv1.JobSpec{Parallelism: new(int32(count)), Template: corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}}
		for _, status := range []string{"Ready", "Complete"} {
			if other := c.Options[status]; other != "" {
				next.DependsOn = append(next.DependsOn, dependency{other, status})
			}
		}
		set.Spec.Steps = append(set.Spec.Steps, next)
		group.Spec.MinMember += int32(count)
		sum = sum.Plus(events.ResourcesOf(sim.Resources(c.Amounts...), math.MaxInt64), count)
	}
	group.Spec.MinResources, p.jobSets[name] = new(sum.List()), set
	p.Apply(set.untyped(t), group)
}

// editJobSet lays YAML over a JobSet, and says which of its steps have completed.
func (p *player) editJobSet(t *testing.T, c sim.Command) {
	t.Helper()
	set := p.jobSets[c.Words[0]]
	set.Status.Steps = nil
	for _, complete := range c.Words[1:] {
		set.Status.Steps = append(set.Status.Steps, stepStatus{complete, 1})
	}
	if err := yaml.UnmarshalStrict([]byte(c.Overlay), set); err != nil {
		t.Fatal(err)
	}
	p.Apply(set.untyped(t))
}

func (set *jobSet) untyped(t *testing.T) *unstructured.Unstructured {
	t.Helper()
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(events.JSON(set)); err != nil {
		t.Fatal(err)
	}
	return &object
}
