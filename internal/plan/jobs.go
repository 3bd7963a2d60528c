package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/jobcontroller"
	"github.com/muster-scheduler/muster/services/jobcontroller/blueprint"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/jobspec"
)

func isJob(object *unstructured.Unstructured) bool {
	_, err := jobkind.Of(object)
	return err == nil
}

// submitJob makes what job-controller would. A stock operator makes the same.
func (s *submission) submitJob(given *unstructured.Unstructured) error {
	suspended, _, _ := unstructured.NestedBool(given.Object, "spec", "runPolicy", "suspend")
	s.resume(given.GetKind(), given.GetName(), suspended)
	unstructured.RemoveNestedField(given.Object, "spec", "runPolicy", "suspend")
	unstructured.RemoveNestedField(given.Object, "spec", "runPolicy", "managedBy")
	job, fact, model, err := readJob(given)
	if err != nil {
		return err
	}
	size := 0
	for _, task := range model.Tasks {
		size += task.Replicas
	}
	if err := s.checkSize(size); err != nil {
		return err
	}
	s.replace(given)
	s.Apply(fact)
	drawn := blueprint.New(job, model, blueprint.Progress{})
	if err := s.checkQueue(model.Kind, cmp.Or(drawn.Group.Spec.Queue, scheduling.DefaultQueue)); err != nil {
		return err
	}
	s.create(drawn.Group)
	s.submitGroup(drawn.Group)
	for _, claim := range drawn.Claims {
		s.submitVolumeClaim(claim)
	}
	run := firstRun(s.Now, fact, model, watcher.Project(drawn.Group))
	if run != nil && slices.Contains(s.Settings.RunKinds, model.Kind) {
		s.Apply(run) // its deadline counts for backfill
	}
	for _, slot := range slotsOf(run) {
		if err := s.submitPod(drawn.Pod(slot), nil); err != nil {
			return err
		}
	}
	if launcher := drawn.Launcher; launcher != nil && !*launcher.Spec.Suspend {
		s.create(launcher)
		return s.submitWorkload(launcher, batchv1.SchemeGroupVersion.WithKind("Job"))
	}
	return nil
}

// checkQueue refuses what job-controller's webhook would, which sees only the kinds that it runs.
func (s *submission) checkQueue(kind events.JobKind, name string) error {
	if kind != events.KindVolcano && !slices.Contains(s.Settings.RunKinds, kind) {
		return nil
	}
	queue := jobspec.Queue{Name: name}
	if found := s.ExistingQueue(name); found != nil {
		queue.Exists, queue.State = true, found.Status.State
	}
	if why := queue.Refusal(kind); why != "" {
		return fmt.Errorf("the webhook would refuse it for its queue %q: %s", name, why)
	}
	return nil
}

// readJob returns a job with its defaults, and what the watcher makes of it.
func readJob(given *unstructured.Unstructured) (job metav1.Object, fact events.Fact, model *events.Job, err error) {
	kind, err := jobkind.Of(given)
	if err == nil {
		job, err = kind.Decode(given)
	}
	if err == nil {
		_, err = typed(given, job.(runtime.Object))
	}
	if err != nil {
		return nil, nil, nil, err
	}
	if _, isMPI := job.(*mpi.MPIJob); isMPI {
		fact = watcher.Project(job)
		model = fact.(*events.MPIJob).Job
	} else {
		fact = watcher.Project(given)
		model = fact.(*events.Job)
	}
	if model.Fault != "" {
		err = errors.New(model.Fault)
	}
	return job, fact, model, err
}

// firstRun asks job-controller's core what it decides once the job's PodGroup is admitted. That may be nothing.
func firstRun(now time.Time, job events.Fact, model *events.Job, group events.Fact) *events.Run {
	state := cluster.New()
	controller := jobcontroller.NewCore(state, events.Settings{RunKinds: []events.JobKind{model.Kind}})
	admitted := &events.Phase{Group: group.Identity(), Phase: scheduling.PodGroupInqueue}
	controller.Observe(state.Fold(events.Message{Time: now, Events: []events.Event{job, group, admitted}}))
	run, _ := events.Only[*events.Run](events.Message{Events: controller.Decide()})
	return run
}

// slotsOf returns the pods that a run, which may be nil, creates at once. The others are promised.
func slotsOf(run *events.Run) (slots []events.Slot) {
	for _, staffing := range ptr.Deref(run, events.Run{}).Staff {
		for _, span := range staffing.Vacant {
			for index := span.From; index < span.To && !staffing.Held; index++ {
				slots = append(slots, events.Slot{Task: staffing.Task, Index: index})
			}
		}
	}
	return slots
}
