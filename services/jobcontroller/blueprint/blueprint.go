// Package blueprint draws the objects that make up a job, just as the kind's own controller would, so
// that either can carry on where the other stopped. It has one adapter for each kind, and does no I/O.
package blueprint

import (
	"cmp"
	"slices"
	"strconv"

	mpi "github.com/kubeflow/mpi-operator/pkg/apis/kubeflow/v2beta1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/jobkind"
)

// Blueprint is the objects of one generation of a job.
type Blueprint struct {
	Group *scheduling.PodGroup
	Pod   func(events.Slot) *corev1.Pod
	// Service is nil unless each pod has one of its own.
	Service func(events.Slot) *corev1.Service
	// Companions are the objects that serve all the pods. AddKeys puts a new key pair into the Secret among them.
	Companions func() []metav1.Object
	AddKeys    func(*corev1.Secret) error
	// Launcher is an MPIJob's. It is suspended if it is gated.
	Launcher *batchv1.Job
	// Claims are those yet to be made for a Volcano Job, by their place among its volumes.
	Claims map[int]*corev1.PersistentVolumeClaim
}

// Progress is what the objects depend on beside the job's spec. It is zero for a new job.
type Progress struct {
	// Group names the PodGroup that the job has already.
	Group            string
	Version, Retries int
	// InitImage replaces DefaultInitImage.
	InitImage string
}

// New takes a job that its jobkind.Kind has decoded, and the watcher's model of the same generation.
func New(job metav1.Object, model *events.Job, progress Progress) *Blueprint {
	d := drawing{model: model, Progress: progress, owner: *metav1.NewControllerRef(job, jobkind.Named(model.Kind).Type)}
	switch job := job.(type) {
	case *batch.Job:
		return drawVolcanoJob(d, job)
	case *mpi.MPIJob:
		return drawMPIJob(d, job)
	default:
		return drawTrainingJob(d, job)
	}
}

// drawing is what every adapter starts from.
type drawing struct {
	model *events.Job
	Progress
	owner metav1.OwnerReference
}

func (d drawing) meta(name string, labels map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: d.model.Namespace, Name: name, Labels: labels, OwnerReferences: []metav1.OwnerReference{d.owner}}
}

// pod returns a member of the gang. The labels and annotations are laid over the template's.
func (d drawing) pod(name string, template *corev1.PodTemplateSpec, ownLabels, annotations map[string]string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: d.meta(name, labels.Merge(template.Labels, ownLabels)), Spec: *template.Spec.DeepCopy()}
	pod.Annotations = labels.Merge(template.Annotations, annotations)
	pod.Annotations[scheduling.KubeGroupNameAnnotationKey] = cmp.Or(d.Group, d.model.Name)
	return pod
}

func headlessService(meta metav1.ObjectMeta, selector map[string]string, publishNotReady bool) *corev1.Service {
	return &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: selector, PublishNotReadyAddresses: publishNotReady}}
}

// podRestartPolicy leaves restarts by exit code to the controller.
func podRestartPolicy[P ~string](policy P) corev1.RestartPolicy {
	if string(policy) == string(mpi.RestartPolicyExitCode) {
		return corev1.RestartPolicyNever
	}
	return corev1.RestartPolicy(policy)
}

// containers is some of a pod's, to be changed together.
type containers []*corev1.Container

func pointersTo(lists ...[]corev1.Container) (all containers) {
	for _, list := range lists {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

func (all containers) named(name string) containers {
	return slices.DeleteFunc(slices.Clone(all), func(c *corev1.Container) bool { return c.Name != name })
}

func (all containers) setEnv(variables ...corev1.EnvVar) {
	for _, c := range all {
		c.Env = append(c.Env, variables...)
	}
}

func (all containers) mount(mount corev1.VolumeMount) {
	for _, c := range all {
		c.VolumeMounts = append(c.VolumeMounts, mount)
	}
}

// open declares a port where it is not declared yet.
func (all containers) open(name string, port int) {
	for _, c := range all {
		if !slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return int(p.ContainerPort) == port }) {
			c.Ports = append(c.Ports, corev1.ContainerPort{Name: name, ContainerPort: int32(port)})
		}
	}
}

func text(name, value string) corev1.EnvVar { return corev1.EnvVar{Name: name, Value: value} }

func number[N int | int32](name string, value N) corev1.EnvVar {
	return text(name, strconv.Itoa(int(value)))
}

func configMapVolume(name, configMap string, items ...corev1.KeyToPath) corev1.Volume {
	source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configMap}, Items: items}
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{ConfigMap: source}}
}
