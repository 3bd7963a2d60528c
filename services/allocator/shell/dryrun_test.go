package shell

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/jobkind"
)

// A quota's scope, or a webhook, may go by the class.
func TestTrialPodHasThePriorityClassOfTheRealOne(t *testing.T) {
	for _, own := range []string{"", "low"} {
		job := &batch.Job{Spec: batch.JobSpec{PriorityClassName: "high", Tasks: []batch.TaskSpec{
			{Name: "first", Replicas: 1}, {Name: "last", Replicas: 1, DependsOn: &batch.DependsOn{Name: []string{"first"}}},
		}}}
		job.Name, job.APIVersion, job.Kind = "j", batch.SchemeGroupVersion.String(), "Job"
		for i := range job.Spec.Tasks {
			job.Spec.Tasks[i].Template.Spec.Containers = []corev1.Container{{Name: "main", Image: "image"}}
		}
		template := &job.Spec.Tasks[1].Template
		template.Spec.PriorityClassName = own
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(job)
		if err != nil {
			t.Fatal(err)
		}
		written := &unstructured.Unstructured{Object: fields}
		decoded, err := jobkind.Named(events.KindVolcano).Decode(written)
		if err != nil {
			t.Fatal(err)
		}
		fact := watcher.Project(written).(*events.Job)
		want := blueprint.New(decoded, fact, blueprint.Progress{}).Pod(events.Slot{Task: "last"}).Spec.PriorityClassName
		if got := trialPod(ringGroup, template, &fact.Tasks[1].Template).Spec.PriorityClassName; got != want {
			t.Errorf("the dry run is of the class %q, and the pod of %q", got, want)
		}
	}
}
