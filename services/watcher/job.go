package watcher

import (
	"cmp"
	"math"
	"time"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	training "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/blame"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/reason"
)

// jobKind watches a kind of job whether or not Muster runs it: that is job-controller's setting.
func jobKind(name events.JobKind) kind {
	of := jobkind.Named(name)
	return kind{
		subject: (&events.Job{Kind: name}).Subject(),
		lister:  func(c clients) lister { return listerOf(c.Dynamic.Resource(of.Resource)) },
		project: func(object metav1.Object) events.Fact {
			if job, untyped := object.(*unstructured.Unstructured); untyped && job.GroupVersionKind() == of.Type {
				if fact := projectJob(of, job); fact != nil {
					return fact
				}
			}
			return nil
		},
	}
}

func projectJob(kind jobkind.Kind, object *unstructured.Unstructured) *events.Job {
	manager, named, _ := unstructured.NestedString(object.Object, "spec", "runPolicy", "managedBy")
	if object.GetDeletionTimestamp() != nil || (named && manager != training.KubeflowJobsController) {
		return nil
	}
	fact := &events.Job{Object: identify(object), Kind: kind.Name, Generation: object.GetGeneration(), Created: object.GetCreationTimestamp().UTC()}
	// The status is read on its own, since a job whose spec is at fault has one too.
	var status any = &fact.KubeflowStatus
	if kind.Name == events.KindVolcano {
		status = &fact.VolcanoStatus
	}
	faults, err := blame.Decode(events.JSON(object.Object["status"]), status)
	fact.StatusUnreadable = err != nil || len(faults) > 0
	tame(fact)
	job, err := kind.Decode(object)
	return describe(fact, job, err)
}

// describe adds the spec of a job with its defaults to a fact that has only its identity and status.
func describe(fact *events.Job, job metav1.Object, fault error) *events.Job {
	if fault != nil {
		fact.Fault = reason.Clip(fault.Error(), reason.MaxBytes)
		return fact
	}
	switch job := job.(type) {
	case *batch.Job:
		describeVolcanoJob(fact, job)
	case *mpi.MPIJob:
		describeMPIJob(fact, job)
	default:
		describeTrainingJob(fact, job)
	}
	return fact
}

func taskOf(name string, replicas int32, template *corev1.PodTemplateSpec) events.Task {
	requests := footprintOf(podFromTemplate(template, nil)).Requests
	return events.Task{
		Name: name, Replicas: int(replicas), Template: events.Template{Needs: events.Needs{Requests: requests}},
		PlacedElsewhere: isPlacedElsewhere(template, events.SchedulerName),
	}
}

func isPlacedElsewhere(template *corev1.PodTemplateSpec, defaultScheduler string) bool {
	return template.Spec.NodeName != "" || cmp.Or(template.Spec.SchedulerName, defaultScheduler) != events.SchedulerName
}

func seconds[N int32 | int64](count *N) *time.Duration {
	if count == nil {
		return nil
	}
	return new(time.Duration(min(max(int64(*count), math.MinInt32), math.MaxInt32)) * time.Second)
}
