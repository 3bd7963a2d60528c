package plan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	batch "volcano.sh/apis/pkg/apis/batch/v1alpha1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/services/watcher"
)

// rayUnread are the other fields of KubeRay v1.7.
var rayUnread = strings.Fields(`activeDeadlineSeconds authOptions backoffLimit deletionStrategy enableIngress entrypoint entrypointNumCpus
	entrypointNumGpus entrypointResources env envFrom gcsFaultToleranceOptions headService headServiceAnnotations historyServerOptions
	idleTimeoutSeconds image imagePullPolicy ingressOptions jobId managedBy metadata networkPolicy preRunningDeadlineSeconds priority rayStartParams
	rayVersion scaleStrategy securityContext serviceType shutdownAfterJobFinishes submitterConfig tlsOptions ttlSecondsAfterFinished upgradeStrategy
	upscalingMode version volumeMounts command args runtimeEnvYAML resources`)

type rayJob struct {
	Cluster        *rayCluster             `json:"rayClusterSpec"`
	Selector       map[string]string       `json:"clusterSelector"`
	Submitter      *corev1.PodTemplateSpec `json:"submitterPodTemplate"`
	SubmissionMode string                  `json:"submissionMode"`
	Suspend        bool                    `json:"suspend"`
}

type rayCluster struct {
	Head        rayPods      `json:"headGroupSpec"`
	Workers     []rayWorkers `json:"workerGroupSpecs"`
	Suspend     bool         `json:"suspend"`
	Autoscaling bool         `json:"enableInTreeAutoscaling"`
	Autoscaler  struct {
		Resources *corev1.ResourceRequirements `json:"resources"`
	} `json:"autoscalerOptions"`
}

type rayPods struct {
	Template corev1.PodTemplateSpec `json:"template"`
	Labels   map[string]string      `json:"labels"`
}

type rayWorkers struct {
	rayPods

	Name     string `json:"groupName"`
	Replicas int32  `json:"replicas"`
	Least    int32  `json:"minReplicas"`
	Most     *int32 `json:"maxReplicas"`
	Hosts    *int32 `json:"numOfHosts"`
	Suspend  bool   `json:"suspend"`
}

func (s *submission) submitRayCluster(given *unstructured.Unstructured) error {
	spec, err := specOf[rayCluster](given, rayUnread)
	if err != nil {
		return err
	}
	s.resume(given.GetKind(), given.GetName(), spec.Suspend)
	return s.submitRay(given, spec, nil, nil)
}

func (s *submission) submitRayJob(given *unstructured.Unstructured) error {
	spec, err := specOf[rayJob](given, rayUnread)
	if err != nil {
		return err
	}
	if spec.Cluster == nil || len(spec.Selector) > 0 {
		return errors.New("it needs a rayClusterSpec and no clusterSelector, or KubeRay makes no gang of it")
	}
	s.resume(given.GetKind(), given.GetName(), spec.Suspend)
	standard := []corev1.Container{rayContainer("submitter", "200Mi")}
	switch spec.SubmissionMode {
	case "", "K8sJobMode":
		submitter := cmp.Or(spec.Submitter, &corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: standard, RestartPolicy: corev1.RestartPolicyNever}})
		return s.submitRay(given, spec.Cluster, nil, submitter)
	case "SidecarMode":
		return s.submitRay(given, spec.Cluster, standard, nil)
	case "HTTPMode", "InteractiveMode":
		return s.submitRay(given, spec.Cluster, nil, nil)
	}
	return fmt.Errorf("spec.submissionMode is %q, and not K8sJobMode, SidecarMode, HTTPMode or InteractiveMode", spec.SubmissionMode)
}

// rayContainer is one that KubeRay adds, with its default requests.
func rayContainer(name, memory string) corev1.Container {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("500m"), corev1.ResourceMemory: resource.MustParse(memory)}
	return corev1.Container{Name: name, Resources: corev1.ResourceRequirements{Requests: requests}}
}

// submitRay takes the submitter of a RayJob as sidecars of the head, or as a pod that comes once the cluster runs.
func (s *submission) submitRay(owner *unstructured.Unstructured, spec *rayCluster, sidecars []corev1.Container, submitter *corev1.PodTemplateSpec) error {
	group, err := rayGroup(owner)
	if err != nil {
		return err
	}
	head := spec.Head.of(owner, "head", "headgroup")
	if len(head.Spec.Containers) == 0 {
		return errors.New("its headGroupSpec has no container")
	}
	head.Spec.Containers = append(head.Spec.Containers, sidecars...)
	countForRay(group, head, 1)
	if spec.Autoscaling { // minResources leaves its container out
		autoscaler := rayContainer("autoscaler", "512Mi")
		autoscaler.Resources = ptr.Deref(spec.Autoscaler.Resources, autoscaler.Resources)
		head.Spec.Containers = append(head.Spec.Containers, autoscaler)
	}
	sets := []podSet{{prefix: owner.GetName() + "-head", count: 1, single: true, template: head}}
	for i := range spec.Workers {
		workers := &spec.Workers[i]
		if workers.Suspend {
			continue
		}
		hosts, template := int64(ptr.Deref(workers.Hosts, 1)), workers.of(owner, "worker", workers.Name)
		count := hosts * int64(max(workers.Least, min(workers.Replicas, ptr.Deref(workers.Most, math.MaxInt32))))
		needed, counted := count, hosts*int64(workers.Replicas)
		if spec.Autoscaling {
			needed, counted = hosts*int64(workers.Least), hosts*int64(workers.Least)
		}
		group.Spec.MinMember += int32(min(needed, maxPods))
		countForRay(group, template, counted)
		sets = append(sets, podSet{prefix: owner.GetName() + "-" + workers.Name + "-worker", count: count, template: template})
	}
	var afterwards []podSet
	if submitter != nil {
		countForRay(group, submitter, 1)
		afterwards = []podSet{{prefix: owner.GetName() + "-submitter", count: 1, single: true, template: withRole(submitter, ref.RaySubmitterRole)}}
	}
	return s.launchSets(owner, group, sets, afterwards)
}

func rayGroup(owner *unstructured.Unstructured) (*scheduling.PodGroup, error) {
	labels := owner.GetLabels()
	group := &scheduling.PodGroup{ObjectMeta: ownedBy(owner, "ray-"+owner.GetName()+"-pg"), Spec: scheduling.PodGroupSpec{
		MinMember: 1, MinResources: &corev1.ResourceList{}, Queue: labels["volcano.sh/queue-name"], PriorityClassName: labels["ray.io/priority-class-name"],
	}}
	group.Annotations = owner.GetAnnotations()
	mode, set := labels["volcano.sh/network-topology-mode"]
	if !set {
		return group, nil
	}
	group.Spec.NetworkTopology = &scheduling.NetworkTopologySpec{Mode: scheduling.NetworkTopologyMode(mode)}
	const tierLabel = "volcano.sh/network-topology-highest-tier-allowed"
	if text, set := labels[tierLabel]; set {
		tier, err := strconv.Atoi(text)
		if err != nil {
			return nil, fmt.Errorf("its label %s is %q, which is no number", tierLabel, text)
		}
		group.Spec.NetworkTopology.HighestTierAllowed = &tier
	}
	return group, nil
}

// countForRay adds pods to minResources. KubeRay goes by their main containers alone.
func countForRay(group *scheduling.PodGroup, template *corev1.PodTemplateSpec, count int64) {
	pod := watcher.WithDefaults(&corev1.Pod{Spec: corev1.PodSpec{Containers: template.Spec.Containers}})
	addRequests(*group.Spec.MinResources, &pod.Spec, count)
}

func (p *rayPods) of(owner metav1.Object, nodeType, role string) *corev1.PodTemplateSpec {
	template := withRole(&p.Template, role)
	template.Labels = merged(template.Labels, p.Labels, map[string]string{ref.RayClusterLabel: owner.GetName(), "ray.io/node-type": nodeType, "ray.io/group": role})
	return template
}

func withRole(given *corev1.PodTemplateSpec, role string) *corev1.PodTemplateSpec {
	template := given.DeepCopy()
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, batch.TaskSpecKey, role)
	template.Spec.SchedulerName = events.SchedulerName
	return template
}
