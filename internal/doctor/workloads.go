package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	native "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	resourcehelper "k8s.io/component-helpers/resource"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/services/watcher"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/jobkind"
	"github.com/muster-scheduler/muster/shared/kube"
)

// unreadKeys are the annotations and labels that Volcano acts on and Muster does not.
var unreadKeys = []string{
	scheduling.JobWaitingTime, waitingTime, scheduling.RevocableZone, scheduling.NumaPolicyKey,
	scheduling.JDBMinAvailable, scheduling.JDBMaxUnavailable, scheduling.QueueAllocationGateKey, "volcano.sh/resource-group",
}

// unrunKinds are Volcano's that need its controller or its agent.
var unrunKinds = map[string]Finding{
	"cronjobs.batch.volcano.sh":                  {Problem, "Volcano CronJobs", "Nothing will start their jobs"},
	"jobflows.flow.volcano.sh":                   {Problem, "JobFlows", "Nothing will start their next steps"},
	"colocationconfigurations.config.volcano.sh": {Warning, "ColocationConfigurations", "Nothing will apply them to new pods"},
	"nodeshards.shard.volcano.sh":                {Warning, "NodeShards", "Muster uses all nodes, whatever their shard"},
}

// users collects the objects that a finding is about, so that a thousand pods make one line.
type users map[Finding][]string

func (u users) add(level Level, subject, text string, object metav1.Object) {
	finding := Finding{level, subject, text}
	u[finding] = append(u[finding], nameOf(object))
}

func (e *exam) checkWorkloads(ctx context.Context) error {
	found, queues := users{}, map[string]bool{scheduling.DefaultQueue: true}
	var joined cluster.Set[types.NamespacedName] // a native PodGroup is Muster's only if one of its pods is
	err := errors.Join(
		each(ctx, e.kube.CoreV1().Pods(metav1.NamespaceAll).List, func(pod *corev1.Pod) {
			if group := pod.Spec.SchedulingGroup; watcher.Adopt(pod, e.schedulerNames) && group != nil && group.PodGroupName != nil {
				joined.Add(types.NamespacedName{Namespace: pod.Namespace, Name: *group.PodGroupName})
			}
			found.checkPod(pod)
		}),
		e.checkJobs(ctx, found),
		kube.IgnoreGone(each(ctx, e.kube.Volcano.Queues().List, func(queue *scheduling.Queue) {
			queues[queue.Name] = true
			found.checkQueue(queue)
		})),
		kube.IgnoreGone(each(ctx, e.kube.Volcano.PodGroups(metav1.NamespaceAll).List, func(group *scheduling.PodGroup) { found.checkGroup(group, queues) })),
		e.eachNativeGroup(ctx, joined, func(group *native.PodGroup) { found.checkGroup(group, queues) }),
		e.eachOf(ctx, "hypernodes.topology.volcano.sh", func(node *metav1.PartialObjectMetadata) {
			if node.Labels["volcano.sh/network-topology-source"] != "" {
				found.add(Warning, "discovered HyperNodes", "Muster reads them, but nothing will keep them up to date; topologyLabels can take their place", node)
			}
		}))
	for resource, f := range unrunKinds {
		err = errors.Join(err, e.eachOf(ctx, resource, func(object *metav1.PartialObjectMetadata) { found.add(f.Level, f.Subject, f.Text, object) }))
	}
	for _, f := range slices.SortedFunc(maps.Keys(found), func(a, b Finding) int {
		return cmp.Or(cmp.Compare(b.Level, a.Level), strings.Compare(a.Subject, b.Subject), strings.Compare(a.Text, b.Text))
	}) {
		e.add(f.Level, f.Subject, "%s (%s).", f.Text, screen.Some(found[f]))
	}
	if len(found) == 0 && err == nil {
		e.add(OK, "pods, jobs, groups and queues", "None uses what Muster lacks.")
	}
	return err
}

func (e *exam) eachNativeGroup(ctx context.Context, names cluster.Set[types.NamespacedName], visit func(*native.PodGroup)) error {
	if len(names) == 0 {
		return nil
	}
	return kube.IgnoreGone(each(ctx, e.kube.SchedulingV1beta1().PodGroups(metav1.NamespaceAll).List, func(group *native.PodGroup) {
		if names.Has(types.NamespacedName{Namespace: group.Namespace, Name: group.Name}) {
			visit(group)
		}
	}))
}

// checkJobs puts the jobs that Muster is to run through the rules by which it will read them.
func (e *exam) checkJobs(ctx context.Context, found users) error {
	names, err := e.kindsThatMusterRuns(ctx)
	for _, name := range append(names, events.KindVolcano) {
		kind := jobkind.Named(name)
		err = errors.Join(err, kube.IgnoreGone(each(ctx, e.kube.Dynamic.Resource(kind.Resource).List, func(job *unstructured.Unstructured) {
			if _, fault := kind.Decode(job); fault != nil {
				found.add(Problem, kind.Resource.GroupResource().String(), fmt.Sprintf("Muster would refuse to run them: %q", fault), job)
			}
		})))
	}
	return err
}

func (u users) checkPod(pod *corev1.Pod) {
	if isUnguardedVolcano(pod) {
		u.add(Problem, "Volcano outside a Deployment", "Muster would write beside it; label the pod app=volcano-scheduler", pod)
	}
	if pod.Spec.SchedulerName != events.SchedulerName {
		return
	}
	if fact, projected := watcher.Project(pod).(*events.Pod); projected && fact.Needs.Unsupported != "" {
		u.add(Problem, "pods with "+fact.Needs.Unsupported, "Muster does not place such pods", pod)
	}
	for name := range resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}) {
		if strings.HasPrefix(string(name), "volcano.sh/vgpu-") || strings.HasPrefix(string(name), "volcano.sh/gpu-") {
			u.add(Problem, "pods that ask for "+string(name), "Muster picks no GPU for Volcano's device plugin, so such pods cannot start", pod)
		}
	}
	u.checkKeys("pods", pod)
}

func (u users) checkGroup(group metav1.Object, queues map[string]bool) {
	if fact, projected := watcher.Project(group).(*events.PodGroup); projected && fact.Unsupported != "" {
		u.add(Problem, "PodGroups with "+fact.Unsupported, "Muster does not place such gangs", group)
	} else if projected && fact.Fault != "" {
		u.add(Problem, "PodGroups with a value that cannot be used", fmt.Sprintf("Their gangs wait: %q", fact.Fault), group)
	} else if projected && !queues[fact.Queue] {
		u.add(Warning, fmt.Sprintf("PodGroups of the queue %q", fact.Queue), "It does not exist, so they wait", group)
	}
	u.checkKeys("PodGroups", group)
}

func (u users) checkQueue(queue *scheduling.Queue) {
	if len(queue.Spec.ExtendClusters) > 0 {
		u.add(Warning, "queues with extendClusters", "Muster schedules one cluster", queue)
	}
	if queue.Annotations[scheduling.KubeHierarchyAnnotationKey] != "" {
		u.add(Warning, "queues with "+scheduling.KubeHierarchyAnnotationKey, "Muster reads the hierarchy from spec.parent alone", queue)
	}
	for _, amounts := range []corev1.ResourceList{queue.Spec.Capability, queue.Spec.Deserved, queue.Spec.Guarantee.Resource} {
		if slices.ContainsFunc(slices.Collect(maps.Keys(amounts)), func(name corev1.ResourceName) bool { return strings.Contains(string(name), "deviceclass/") }) {
			u.add(Warning, "queues with a quota for a DeviceClass", "Muster does not count devices against a queue", queue)
			break
		}
	}
}

func (u users) checkKeys(kind string, object metav1.Object) {
	for _, key := range unreadKeys {
		if object.GetAnnotations()[key]+object.GetLabels()[key] != "" {
			u.add(Warning, kind+" with "+key, "Muster does not act on it", object)
		}
	}
}
