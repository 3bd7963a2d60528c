package watcher

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/blame"
	"github.com/muster-scheduler/muster/shared/reason"
)

func projectPodGroup(group *scheduling.PodGroup) *events.PodGroup {
	if group.DeletionTimestamp != nil {
		return nil
	}
	annotation := func(key string) string { return reason.Clip(group.Annotations[key], events.MaxTopologyBytes+8) }
	faults := blame.Of(group)
	fact := &events.PodGroup{
		Object:        identify(group),
		Generation:    group.Generation,
		Created:       group.CreationTimestamp.UTC(),
		Owner:         controllerOf(group),
		Queue:         cmp.Or(group.Spec.Queue, scheduling.DefaultQueue),
		PriorityClass: group.Spec.PriorityClassName,
		MinMember:     max(0, int(group.Spec.MinMember)),
		MinTaskMember: map[string]int{},
		Topology: events.TaskTopology{
			Affinity:     annotation(events.AffinityAnnotation),
			AntiAffinity: annotation(events.AntiAffinityAnnotation),
			Order:        annotation(events.TaskOrderAnnotation),
		},
		Network:   group.Spec.NetworkTopology,
		Subgroups: group.Spec.SubGroupPolicy,
		Protected: forbidsEviction(group),
		MadeFrom:  clip(group.Annotations[events.MadeFromAnnotation]),
		Status:    group.Status,

		StatusUnreadable: faults.In("status") != nil,
	}
	for role, minimum := range group.Spec.MinTaskMember {
		if minimum > 0 {
			fact.MinTaskMember[role] = int(minimum)
		}
	}
	if group.Spec.MinResources != nil {
		fact.MinResources = quotaResources(*group.Spec.MinResources)
	}
	fault := cmp.Or(faults.BeyondStatus(), limitAmounts(&fact.MinResources, "minResources"))
	if count := len(fact.Subgroups); count > maxPolicies {
		fact.Subgroups, fault = fact.Subgroups[:maxPolicies], field.TooMany(field.NewPath("spec", "subGroupPolicy"), count, maxPolicies)
	}
	fact.Fault = faultText(fault)
	return fact
}

func faultText(fault *field.Error) string {
	if fault == nil {
		return ""
	}
	return reason.Clip(fault.Error(), reason.MaxBytes/2)
}

// quotaResources reads a list that may use the keys of a ResourceQuota. Only requests count.
func quotaResources(list corev1.ResourceList) events.Resources {
	plain := corev1.ResourceList{}
	for key, quantity := range list {
		name := corev1.ResourceName(strings.TrimPrefix(strings.TrimPrefix(string(key), "requests."), "count/"))
		if _, alsoPlain := list[name]; !strings.HasPrefix(string(key), "limits.") && (name == key || !alsoPlain) {
			plain[name] = quantity
		}
	}
	return events.ResourcesOf(plain, maxQuota)
}
