package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/utils/ptr"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

var trainer = schema.GroupVersion{Group: "trainer.kubeflow.org", Version: "v1alpha1"}

const (
	clusterRuntime = "ClusterTrainingRuntime"
	// trainerNode names both the replicated job and the container that train.
	trainerNode = "node"
)

// trainerUnread are the other fields of Kubeflow Trainer's kinds, and those of the JobSet in a runtime.
var trainerUnread = append(strings.Fields(`activeDeadlineSeconds apiGroup args command coscheduling env flux image initializer jax manager
	mpiImplementation numProcPerNode sshAuthMountPath time torch xgboost`), jobSetUnread...)

type trainJob struct {
	Runtime struct {
		Kind string `json:"kind"`
		Name string `json:"name"`
	} `json:"runtimeRef"`
	Trainer struct {
		Nodes     *int32                      `json:"numNodes"`
		Resources corev1.ResourceRequirements `json:"resourcesPerNode"`
	} `json:"trainer"`
	Patches []struct {
		Spec struct {
			Template jobSetTemplate `json:"template"`
		} `json:"trainingRuntimeSpec"`
	} `json:"runtimePatches"`
	Suspend bool `json:"suspend"`
}

type jobSetTemplate struct {
	Meta metav1.ObjectMeta `json:"metadata"`
	Spec jobSet            `json:"spec"`
}

type trainingRuntime struct {
	Template jobSetTemplate `json:"template"`
	Policy   *struct {
		Nodes *int32 `json:"numNodes"`
		MPI   *struct {
			LauncherIsNode bool `json:"runLauncherAsNode"`
		} `json:"mpi"`
	} `json:"mlPolicy"`
	GroupPolicy struct {
		Volcano *struct {
			Network *scheduling.NetworkTopologySpec `json:"networkTopology"`
		} `json:"volcano"`
	} `json:"podGroupPolicy"`
}

type runtimeKey struct{ kind, namespace, name string }

func keyOfRuntime(kind, namespace, name string) runtimeKey {
	if kind == clusterRuntime {
		namespace = ""
	}
	return runtimeKey{kind, namespace, name}
}

func isRuntime(object *unstructured.Unstructured) bool {
	return object.GetAPIVersion() == trainer.String() && (object.GetKind() == clusterRuntime || object.GetKind() == "TrainingRuntime")
}

func (s *submission) submitTrainJob(given *unstructured.Unstructured) error {
	job, err := specOf[trainJob](given, trainerUnread)
	if err != nil {
		return err
	}
	key := keyOfRuntime(cmp.Or(job.Runtime.Kind, clusterRuntime), given.GetNamespace(), job.Runtime.Name)
	if s.runtimes[key] == nil {
		return fmt.Errorf("the log holds no training runtimes; add the manifest of %s %q with -f", key.kind, key.name)
	}
	base, err := specOf[trainingRuntime](s.runtimes[key], trainerUnread)
	if err != nil {
		return fmt.Errorf("%s %s: %w", key.kind, key.name, err)
	}
	s.resume(given.GetKind(), given.GetName(), job.Suspend)
	for _, patch := range job.Patches {
		if err := base.Template.patch(&patch.Spec.Template); err != nil {
			return fmt.Errorf("its runtimePatches: %w", err)
		}
	}
	for i := range base.Template.Spec.Jobs {
		base.size(&base.Template.Spec.Jobs[i], job)
	}
	if base.GroupPolicy.Volcano != nil {
		group := base.group(given)
		s.create(group)
		s.submitGroup(group)
	}
	set := custom[jobSet]{metav1.TypeMeta{APIVersion: events.JobSetAPIVersion, Kind: events.JobSetKind}, ownedBy(given, given.GetName()), base.Template.Spec}
	set.Annotations = base.Template.Meta.Annotations
	s.create(&set)
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&set)
	if err != nil {
		return err
	}
	return s.submitJobSet(&unstructured.Unstructured{Object: object})
}

func (t *jobSetTemplate) patch(with *jobSetTemplate) error {
	t.Meta.Annotations = merged(t.Meta.Annotations, with.Meta.Annotations)
	for _, patch := range with.Spec.Jobs {
		at := slices.IndexFunc(t.Spec.Jobs, func(job replicatedJob) bool { return job.Name == patch.Name })
		if at < 0 {
			return fmt.Errorf("the runtime has no replicated job %q", patch.Name)
		}
		if pod := &patch.Template.Spec.Template.Spec; pod.Containers == nil {
			pod.Containers = []corev1.Container{} // null would delete them
		}
		template := &t.Spec.Jobs[at].Template
		patched, err := strategicpatch.StrategicMergePatch(events.JSON(template), events.JSON(patch.Template), template)
		if err != nil {
			return err
		}
		*template = batchv1.JobTemplateSpec{}
		if err := json.Unmarshal(patched, template); err != nil {
			return err
		}
	}
	return nil
}

// size gives a replicated job the TrainJob's number of nodes, and their resources. Under MPI it is the launcher that is marked as the trainer.
func (r *trainingRuntime) size(job *replicatedJob, train *trainJob) {
	step, isStep := job.Template.Labels[trainer.Group+"/trainjob-ancestor-step"]
	if isStep {
		job.Replicas = new(int32(1))
	}
	count, trains := ptr.Deref(job.Template.Spec.Parallelism, 1), step == "trainer"
	if trains && r.Policy != nil {
		count = ptr.Deref(r.Policy.Nodes, 1)
	}
	switch nodes := train.Trainer.Nodes; {
	case r.Policy == nil || r.Policy.MPI == nil:
		if trains {
			count = ptr.Deref(nodes, count)
		}
	case job.Name != trainerNode:
	case r.Policy.MPI.LauncherIsNode:
		if trains = true; nodes != nil {
			count = max(*nodes-1, 1)
		}
	default:
		count = ptr.Deref(nodes, count)
	}
	job.Template.Spec.Parallelism, job.Template.Spec.Completions = &count, &count
	for i, container := range job.Template.Spec.Template.Spec.Containers {
		if trains && r.Policy != nil && container.Name == trainerNode {
			resources := &job.Template.Spec.Template.Spec.Containers[i].Resources
			resources.Requests, resources.Limits = merged(resources.Requests, train.Trainer.Resources.Requests), merged(resources.Limits, train.Trainer.Resources.Limits)
		}
	}
}

// group makes the templates name the PodGroup that it returns. That sums all steps, and Muster takes the minimum of each from the JobSet.
func (r *trainingRuntime) group(owner *unstructured.Unstructured) *scheduling.PodGroup {
	group := &scheduling.PodGroup{ObjectMeta: ownedBy(owner, owner.GetName()), Spec: scheduling.PodGroupSpec{
		MinResources: &corev1.ResourceList{}, Queue: r.Template.Meta.Annotations[scheduling.QueueNameAnnotationKey], NetworkTopology: r.GroupPolicy.Volcano.Network,
	}}
	for i := range r.Template.Spec.Jobs {
		job := &r.Template.Spec.Jobs[i].Template.Spec
		metav1.SetMetaDataAnnotation(&job.Template.ObjectMeta, scheduling.KubeGroupNameAnnotationKey, group.Name)
		addRequests(*group.Spec.MinResources, &job.Template.Spec, int64(*job.Parallelism))
		group.Spec.MinMember += *job.Parallelism
		group.Spec.PriorityClassName = cmp.Or(job.Template.Spec.PriorityClassName, group.Spec.PriorityClassName)
	}
	return group
}
