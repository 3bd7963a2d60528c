// Package resourcequota counts pods as Kubernetes' ResourceQuotas do. For the quota of a queue, see package quota.
package resourcequota

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/muster-scheduler/muster/events"
)

// Amounts are capped so that sums of them cannot overflow.
const (
	maxCost = 1 << 44
	maxHard = 1 << 52
)

const (
	requests = corev1.DefaultResourceRequestsPrefix
	limits   = "limits."
	podCount = "count/pods"
)

// Project returns nil for a quota that does not limit pods.
func Project(quota *corev1.ResourceQuota) *events.ResourceQuota {
	hard := quota.Status.Hard // which is what the API server enforces
	if len(hard) == 0 {
		hard = quota.Spec.Hard
	}
	fact := &events.ResourceQuota{
		Object: events.Object{UID: quota.UID, Namespace: quota.Namespace, Name: quota.Name},
		Hard:   ofPods(hard, maxHard), Used: ofPods(quota.Status.Used, maxHard),
	}
	if len(fact.Hard) == 0 {
		return nil
	}
	for _, scope := range quota.Spec.Scopes {
		fact.Scopes = append(fact.Scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if selector := quota.Spec.ScopeSelector; selector != nil {
		fact.Scopes = append(fact.Scopes, selector.MatchExpressions...)
	}
	return fact
}

func ofPods(list corev1.ResourceList, limit int64) events.Resources {
	return slices.DeleteFunc(events.ResourcesOf(list, limit), func(amount events.Amount) bool { return source(amount.Name) == "" })
}

// source returns the resource of a pod that a quota counts under a name, or "" if the name is for other objects.
func source(name corev1.ResourceName) corev1.ResourceName {
	if name == corev1.ResourcePods || name == podCount {
		return corev1.ResourcePods
	}
	plain, isRequest := strings.CutPrefix(string(name), requests)
	if isRequest && strings.Contains(plain, "/") {
		return corev1.ResourceName(plain)
	}
	switch plain := corev1.ResourceName(strings.TrimPrefix(plain, limits)); {
	case isCompute(plain), plain == corev1.ResourceEphemeralStorage:
		return plain
	case strings.HasPrefix(string(plain), corev1.ResourceHugePagesPrefix) && !isLimit(name):
		return plain
	}
	return ""
}

func isLimit(name corev1.ResourceName) bool { return strings.HasPrefix(string(name), limits) }

func isCompute(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory
}

// Pod is what a quota looks at in a pod.
type Pod struct {
	Requests, Limits events.Resources
	PriorityClass    string
	// Terminating is set if it has an activeDeadlineSeconds, and CrossNamespace if its affinity looks at other namespaces.
	Terminating, CrossNamespace bool
}

// Describe takes a pod as it is stored or as it is written. In the latter, a limit stands for a request that no container makes.
func Describe(pod *corev1.Pod) Pod {
	asked := resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{})
	maps.Copy(asked, resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}))
	described := Pod{
		Requests: events.ResourcesOf(asked, maxCost), Limits: LimitsOf(pod),
		PriorityClass: pod.Spec.PriorityClassName, Terminating: pod.Spec.ActiveDeadlineSeconds != nil,
	}
	if affinity := pod.Spec.Affinity; affinity != nil {
		if rules := affinity.PodAffinity; rules != nil {
			described.CrossNamespace = CrossesNamespaces(rules.RequiredDuringSchedulingIgnoredDuringExecution, rules.PreferredDuringSchedulingIgnoredDuringExecution)
		}
		if rules := affinity.PodAntiAffinity; rules != nil && !described.CrossNamespace {
			described.CrossNamespace = CrossesNamespaces(rules.RequiredDuringSchedulingIgnoredDuringExecution, rules.PreferredDuringSchedulingIgnoredDuringExecution)
		}
	}
	return described
}

// LimitsOf sums a pod's limits.
func LimitsOf(pod *corev1.Pod) events.Resources {
	return events.ResourcesOf(resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}), maxCost)
}

// CrossesNamespaces reports whether any term of an affinity or anti-affinity names namespaces.
func CrossesNamespaces(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) bool {
	crosses := func(term corev1.PodAffinityTerm) bool {
		return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
	}
	return slices.ContainsFunc(required, crosses) ||
		slices.ContainsFunc(preferred, func(term corev1.WeightedPodAffinityTerm) bool { return crosses(term.PodAffinityTerm) })
}

// Matches reports whether the pod counts against a quota.
func (p Pod) Matches(quota *events.ResourceQuota) bool {
	return !slices.ContainsFunc(quota.Scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !p.isIn(scope) })
}

// HasClassScope reports whether a quota tells pods apart by their PriorityClass.
func HasClassScope(quota *events.ResourceQuota) bool {
	return slices.ContainsFunc(quota.Scopes, isClassScope)
}

// CoversClass reports whether a quota may count a pod of a class, whatever else it asks of the pod.
func CoversClass(quota *events.ResourceQuota, class string) bool {
	return !slices.ContainsFunc(quota.Scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool {
		return isClassScope(scope) && !Pod{PriorityClass: class}.isIn(scope)
	})
}

func isClassScope(scope corev1.ScopedResourceSelectorRequirement) bool {
	return scope.ScopeName == corev1.ResourceQuotaScopePriorityClass
}

func (p Pod) isIn(scope corev1.ScopedResourceSelectorRequirement) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return p.Terminating == (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		asks := slices.ContainsFunc(slices.Concat(p.Requests, p.Limits), func(a events.Amount) bool { return isCompute(a.Name) && a.Value > 0 })
		return asks == (scope.ScopeName == corev1.ResourceQuotaScopeNotBestEffort)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return p.CrossNamespace
	case corev1.ResourceQuotaScopePriorityClass:
		has := p.PriorityClass != "" && (len(scope.Values) == 0 || slices.Contains(scope.Values, p.PriorityClass))
		return has == (scope.Operator == corev1.ScopeSelectorOpIn || scope.Operator == corev1.ScopeSelectorOpExists)
	default:
		return false
	}
}

// Cost is what the pod takes of a quota that it matches.
func (p Pod) Cost(quota *events.ResourceQuota) (cost events.Resources) {
	for _, hard := range quota.Hard {
		amount := events.Amount{Name: hard.Name, Value: 1}
		if from := source(hard.Name); isLimit(hard.Name) {
			amount.Value = p.Limits.Get(from)
		} else if from != corev1.ResourcePods {
			amount.Value = p.Requests.Get(from)
		}
		if amount.Value = min(amount.Value, maxCost); amount.Value > 0 {
			cost = append(cost, amount)
		}
	}
	return cost
}

// Left is what a quota has not given out. An amount is negative if the quota was lowered beneath its use.
func Left(quota *events.ResourceQuota) events.Resources { return quota.Hard.Plus(quota.Used, -1) }

// Exceeded is the reason of pods that ask for more of one resource than a quota has for them.
func Exceeded(quota *events.ResourceQuota, asks events.Amount) *events.Reason {
	return &events.Reason{
		Cause: events.OverResourceQuota, Name: quota.Name,
		Asks: events.Resources{asks}, Limit: events.Resources{{Name: asks.Name, Value: quota.Hard.Get(asks.Name)}},
	}
}

// Refusal reads from the API server's message which quota refused a pod, and what the pod asked of the resources that it exceeded.
func Refusal(message string) (quota string, asked events.Resources) {
	_, rest, _ := strings.Cut(message, "exceeded quota: ")
	quota, rest, _ = strings.Cut(rest, ", requested: ")
	rest, _, _ = strings.Cut(rest, ", used: ")
	list := corev1.ResourceList{}
	for entry := range strings.SplitSeq(rest, ",") {
		name, text, _ := strings.Cut(entry, "=")
		if quantity, err := resource.ParseQuantity(text); err == nil {
			list[corev1.ResourceName(name)] = quantity
		}
	}
	return quota, ofPods(list, maxCost)
}
