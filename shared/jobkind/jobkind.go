// Package jobkind lists the kinds of job, and reads their objects.
//
// Jobs are fetched untyped and decoded one by one: their CRDs admit text, such as a timeout of
// "soon", that would fail the decoding of a whole typed list.
package jobkind

import (
	"fmt"
	"slices"
	"strings"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	training "github.com/kubeflow/training-operator/pkg/apis/kubeflow.org/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/blame"
	"github.com/muster-scheduler/muster/shared/jobspec"
)

// Kind is one kind of job.
type Kind struct {
	Name     events.JobKind
	Type     schema.GroupVersionKind
	Resource schema.GroupVersionResource
	// Container names the one that trains. Without it, that is a pod's first.
	Container string
	// Decode returns the typed job with its defaults, or says why it cannot be run.
	Decode func(*unstructured.Unstructured) (metav1.Object, error)
}

// All lists Volcano's Job, and then Kubeflow's kinds.
var All = []Kind{
	kind(events.KindVolcano, batch.SchemeGroupVersion.WithKind("Job"), "", jobspec.ValidateVolcanoJob, jobspec.DefaultVolcanoJob),
	kind(events.KindMPI, mpi.SchemeGroupVersionKind, "", jobspec.ValidateMPIJob, mpi.SetDefaults_MPIJob),
	kind(events.KindPaddle, training.GroupVersion.WithKind(training.PaddleJobKind),
		training.PaddleJobDefaultContainerName, jobspec.ValidatePaddleJob, training.SetDefaults_PaddleJob),
	kind(events.KindPyTorch, training.GroupVersion.WithKind(training.PyTorchJobKind),
		training.PyTorchJobDefaultContainerName, jobspec.ValidatePyTorchJob, training.SetDefaults_PyTorchJob),
	kind(events.KindTF, training.GroupVersion.WithKind(training.TFJobKind),
		training.TFJobDefaultContainerName, jobspec.ValidateTFJob, training.SetDefaults_TFJob),
}

func kind[T any, Job interface {
	*T
	metav1.Object
}](name events.JobKind, kind schema.GroupVersionKind, container string, validate func(Job) field.ErrorList, setDefaults func(Job)) Kind {
	return Kind{
		Name: name, Type: kind, Resource: kind.GroupVersion().WithResource(strings.ToLower(kind.Kind) + "s"), Container: container,
		Decode: func(object *unstructured.Unstructured) (metav1.Object, error) {
			job := Job(new(T))
			faults, err := blame.Decode(events.JSON(object.Object), job)
			if err != nil {
				return nil, err
			}
			if fault := faults.BeyondStatus(); fault != nil {
				return nil, fault
			}
			// Kubeflow's defaulting panics on some jobs that are not valid.
			if errs := validate(job); len(errs) > 0 {
				return nil, errs.ToAggregate()
			}
			setDefaults(job)
			return job, nil
		},
	}
}

// Named returns the kind of a name, which must be one of the events package's.
func Named(name events.JobKind) Kind {
	return All[slices.IndexFunc(All, func(k Kind) bool { return k.Name == name })]
}

// Of returns the kind of an object.
func Of(object *unstructured.Unstructured) (Kind, error) {
	at := slices.IndexFunc(All, func(k Kind) bool { return k.Type == object.GroupVersionKind() })
	if at < 0 {
		return Kind{}, fmt.Errorf("%s of %s is no kind of job that Muster runs", object.GetKind(), object.GetAPIVersion())
	}
	return All[at], nil
}

// KubeflowKinds lists the kinds that Muster runs only when it is told to.
func KubeflowKinds() (names []events.JobKind) {
	for _, kind := range All[1:] {
		names = append(names, kind.Name)
	}
	return names
}

// Parse reads a user's list of Kubeflow kinds: in any case, singular or plural, or the word "all".
func Parse(words []string) ([]events.JobKind, error) {
	var names []events.JobKind
	for _, word := range words {
		known := false
		for _, name := range KubeflowKinds() {
			if word := strings.ToLower(strings.TrimSpace(word)); word == "all" || strings.TrimSuffix(word, "s") == strings.ToLower(string(name)) {
				names = append(names, name)
				known = true
			}
		}
		if !known {
			return nil, fmt.Errorf(`%q is neither "all" nor one of %v`, word, KubeflowKinds())
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
