package watcher

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/muster-scheduler/muster/events"
)

// ProjectPromised returns what placement can know of a pod that is yet to be created.
func ProjectPromised(pod *corev1.Pod) events.Template {
	tame(pod)
	template := templateOf(pod, needsOf(pod))
	// Ephemeral claims come only with the pod, and a job's own may have no name yet.
	template.Volumes = slices.DeleteFunc(template.Volumes, func(claim events.ClaimRef) bool { return claim.Owned || claim.Name == "" })
	return template
}

// promisedFrom is ProjectPromised for a pod of the template at a path in an object, so that it can be put to a dry run.
func promisedFrom(pod *corev1.Pod, resource schema.GroupVersionResource, name, path string) events.Template {
	template := ProjectPromised(pod)
	template.Source = &events.TemplateSource{
		APIVersion: resource.GroupVersion().String(), Resource: resource.Resource, Name: name, Path: path, Digest: digestOfTemplate(pod),
	}
	return template
}

// digestOfTemplate leaves out what a container is told to do and what a volume's driver is told, since that may be
// secret and a digest lets a reader of the log test a guess. Annotations stay, because they steer what webhooks add.
func digestOfTemplate(pod *corev1.Pod) string {
	pod = pod.DeepCopy()
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			c := &containers[i]
			*c = corev1.Container{
				Name: c.Name, Image: c.Image, Resources: c.Resources, Ports: c.Ports, RestartPolicy: c.RestartPolicy,
				SecurityContext: c.SecurityContext, VolumeMounts: c.VolumeMounts, VolumeDevices: c.VolumeDevices,
			}
		}
	}
	pod.Spec.EphemeralContainers = nil
	for i := range pod.Spec.Volumes {
		v := &pod.Spec.Volumes[i]
		v.VolumeSource = corev1.VolumeSource{PersistentVolumeClaim: v.PersistentVolumeClaim, Ephemeral: v.Ephemeral, HostPath: v.HostPath, EmptyDir: v.EmptyDir}
	}
	return events.Digest(string(events.JSON(pod)))
}

func projectLimitRange(limits *corev1.LimitRange) *events.LimitRange {
	return &events.LimitRange{Object: identify(limits), Digest: events.Digest(string(events.JSON(limits.Spec)))}
}

func projectRuntimeClass(class *nodev1.RuntimeClass) *events.RuntimeClass {
	return &events.RuntimeClass{Object: identify(class), Digest: events.Digest(string(events.JSON(class.Overhead)), string(events.JSON(class.Scheduling)))}
}
