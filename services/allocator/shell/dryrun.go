package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/util/jsonpath"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/blame"
	"github.com/muster-scheduler/muster/shared/kube"
)

var errUnusable = errors.New("its pod template cannot be used")

// Project returns what placement needs to know of a pod that is yet to be created. The watcher has the one definition of that.
type Project func(*corev1.Pod) events.Template

// dryRunner asks the API server what a pod of a template would be like.
type dryRunner struct {
	kube    *kube.Clients
	project Project
}

func (d dryRunner) admit(ctx context.Context, group events.Object, written *events.Template) (*events.Template, error) {
	template, err := d.read(ctx, group.Namespace, written.Source)
	if err != nil {
		return nil, err
	}
	pod, err := d.kube.DryRunPod(ctx, group.Namespace, trialPod(group, template, written))
	if err != nil {
		return nil, err
	}
	admitted := d.project(pod)
	admitted.Role = written.Role
	for _, claim := range written.Volumes { // a controller may add some to the template's
		if !slices.Contains(admitted.Volumes, claim) {
			admitted.Volumes = append(admitted.Volumes, claim)
		}
	}
	return &admitted, nil
}

// read may return a later template than the source names. The fact of that brings another dry run.
func (d dryRunner) read(ctx context.Context, namespace string, source *events.TemplateSource) (*corev1.PodTemplateSpec, error) {
	object, err := d.kube.Dynamic.Resource(source.GroupVersionResource()).Namespace(namespace).Get(ctx, source.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	path := jsonpath.New("template")
	if err := path.Parse("{" + source.Path + "}"); err != nil {
		return nil, fmt.Errorf("%w: %w", errUnusable, err)
	}
	found, err := path.FindResults(object.Object)
	if err != nil || len(found) != 1 || len(found[0]) != 1 {
		return nil, fmt.Errorf("%w: there is none at %s", errUnusable, source.Path)
	}
	template := &corev1.PodTemplateSpec{}
	if faults, err := blame.Decode(events.JSON(found[0][0].Interface()), template); err != nil || len(faults) > 0 {
		return nil, fmt.Errorf("%w: a value at %s cannot be read", errUnusable, source.Path)
	}
	return template, nil
}

// trialPod adds what every controller does. It has no owner, so the launcher gate's webhook and policy pass it by.
func trialPod(group events.Object, template *corev1.PodTemplateSpec, written *events.Template) *corev1.Pod {
	pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: group.Namespace, Name: "dry-run-" + events.Digest(string(group.UID)), Labels: labels.Merge(template.Labels, written.Labels),
		Annotations: template.Annotations,
	}}
	if !events.IsNativeGroup(group.Name) { // which the template names already
		pod.Annotations = labels.Merge(pod.Annotations, labels.Set{scheduling.KubeGroupNameAnnotationKey: group.Name})
	}
	pod.Spec.PriorityClassName = cmp.Or(pod.Spec.PriorityClassName, written.Source.PriorityClass)
	if pod.Spec.SchedulerName == "" {
		pod.Spec.SchedulerName = events.SchedulerName
	}
	if pod.Spec.RestartPolicy != corev1.RestartPolicyAlways && pod.Spec.RestartPolicy != corev1.RestartPolicyOnFailure {
		pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	}
	// A template may mount a volume that its controller adds, such as an MPIJob's keys.
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, mount := range container.VolumeMounts {
			if !slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name }) {
				pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: mount.Name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
			}
		}
	}
	return pod
}
