package watcher

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
)

// criticalPriority is that of the class system-cluster-critical. No class of a user's reaches it.
const criticalPriority = 2_000_000_000

func tenureOf(pod *corev1.Pod) events.Tenure {
	tenure := events.Tenure{
		Deadline:      ptr.Deref(seconds(pod.Spec.ActiveDeadlineSeconds), 0),
		Protected:     forbidsEviction(pod) || pod.Namespace == metav1.NamespaceSystem || ptr.Deref(pod.Spec.Priority, 0) >= criticalPriority,
		NeverPreempts: neverPreempts(pod.Spec.PreemptionPolicy),
		SlowToStop:    ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, 0) > int64(events.PromptStop/time.Second),
		Lasting:       isService(pod),
		GoneBy:        goneBy(pod),
	}
	tenure.Bare = metav1.GetControllerOfNoCopy(pod) == nil
	tenure.Toleration, tenure.OutstaysSilence = silenceTolerated(pod)
	tenure.Cooldown, _ = time.ParseDuration(setting(pod, scheduling.CooldownTime)) // as in Volcano, anything else means none
	if pod.Spec.NodeName != "" {
		tenure.Since = pod.CreationTimestamp.UTC()
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && pod.Spec.NodeName != "" && !condition.LastTransitionTime.IsZero() {
			tenure.Since = condition.LastTransitionTime.UTC()
		}
	}
	return tenure
}

// silenceTolerated goes by the first toleration that matches, as Kubernetes does.
func silenceTolerated(pod *corev1.Pod) (unusual *time.Duration, forEver bool) {
	unreachable := corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}
	at := slices.IndexFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &unreachable, true) })
	if at < 0 {
		return nil, false
	}
	span := seconds(pod.Spec.Tolerations[at].TolerationSeconds)
	if span != nil && *span == events.DefaultToleration {
		return nil, false
	}
	return span, span == nil
}

func goneBy(pod *corev1.Pod) time.Time {
	if pod.DeletionTimestamp == nil {
		return time.Time{}
	}
	return pod.DeletionTimestamp.UTC()
}

func isService(pod *corev1.Pod) bool {
	return pod.Spec.RestartPolicy == corev1.RestartPolicyAlways && ptr.Deref(seconds(pod.Spec.ActiveDeadlineSeconds), 0) == 0 && !controllerOf(pod).Ends()
}

// upkeepOf tells pods apart as kubectl drain does.
func upkeepOf(pod *corev1.Pod) events.Upkeep {
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	switch owner := metav1.GetControllerOfNoCopy(pod); {
	case static || (owner != nil && owner.Kind == "DaemonSet"):
		return events.Daemon
	case owner == nil:
		return events.Bare
	}
	return ""
}

func setting(object metav1.Object, key string) string {
	return cmp.Or(object.GetAnnotations()[key], object.GetLabels()[key])
}

// forbidsEviction takes a value that is no boolean for a no, since a wrong eviction costs more than a missed one.
func forbidsEviction(object metav1.Object) bool {
	preemptable, _ := strconv.ParseBool(cmp.Or(setting(object, scheduling.PodPreemptable), "true"))
	return !preemptable
}

func neverPreempts(policy *corev1.PreemptionPolicy) bool {
	return policy != nil && *policy == corev1.PreemptNever
}

func projectDisruptionBudget(budget *policyv1.PodDisruptionBudget) *events.DisruptionBudget {
	fact := &events.DisruptionBudget{Object: identify(budget), Selector: budget.Spec.Selector}
	if least, most := budget.Spec.MinAvailable, budget.Spec.MaxUnavailable; least != nil {
		fact.AllowsAll = strings.TrimSuffix(least.String(), "%") == "0"
	} else if most != nil {
		fact.AllowsAll = most.String() == "100%"
	}
	fact.AllowsUnready = ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow ||
		(budget.Status.DesiredHealthy > 0 && budget.Status.CurrentHealthy >= budget.Status.DesiredHealthy)
	// The API server, too, allows nothing until the budget's controller has seen its latest spec.
	if budget.Status.ObservedGeneration >= budget.Generation {
		fact.Allowed = int(budget.Status.DisruptionsAllowed)
	}
	return fact
}
