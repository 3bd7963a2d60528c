package watcher

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/blame"
	"github.com/muster-scheduler/muster/shared/reason"
)

// nodeGroupLimitsOf reads a queue's annotation, which may be empty. It returns no limits with a fault.
func nodeGroupLimitsOf(text string) (limits []events.NodeGroupLimit, negative corev1.ResourceName, fault *field.Error) {
	if strings.TrimSpace(text) == "" {
		return nil, "", nil
	}
	path := field.NewPath("metadata", "annotations").Key(events.NodeGroupLimitsAnnotation)
	object, err := blame.Parse([]byte(text))
	if err != nil || !json.Valid([]byte(text)) {
		return nil, "", field.Invalid(path, reason.Clip(text, 60), `must be a JSON object such as {"a100": {"nvidia.com/gpu": "8"}}`)
	}
	var lists map[string]corev1.ResourceList
	if faults := blame.Prune(object, reflect.TypeOf(lists)); len(faults) > 0 {
		faults[0].Field = path.String() + "." + faults[0].Field
		return nil, "", faults[0]
	}
	if err := json.Unmarshal(events.JSON(object), &lists); err != nil {
		return nil, "", field.Invalid(path, reason.Clip(text, 60), err.Error())
	}
	tame(&lists)
	count := 0
	for _, group := range slices.Sorted(maps.Keys(lists)) {
		if group == "" || len(validation.IsValidLabelValue(group)) > 0 {
			return nil, "", field.Invalid(path, reason.Clip(group, 70), "a node group must be a value of the label "+events.NodeGroupLabel)
		}
		negative = cmp.Or(negative, firstNegative(lists[group]))
		if amounts := quotaResources(lists[group]); len(amounts) > 0 {
			limits, count = append(limits, events.NodeGroupLimit{Group: group, Amounts: amounts}), count+len(amounts)
		}
	}
	if count > maxAmounts {
		return nil, "", field.TooMany(path, count, maxAmounts)
	}
	return limits, negative, nil
}

// firstNegative returns a resource whose limit is below zero, or nothing.
func firstNegative(limits corev1.ResourceList) corev1.ResourceName {
	negative := maps.Clone(limits)
	maps.DeleteFunc(negative, func(_ corev1.ResourceName, limit resource.Quantity) bool { return limit.Sign() >= 0 })
	if amounts := quotaResources(negative); len(amounts) > 0 {
		return amounts[0].Name
	}
	return ""
}
