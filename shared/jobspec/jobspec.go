// Package jobspec holds the defaults of jobs, and the rules that need no look at the cluster. The webhook
// applies them at "kubectl apply", and job-controller applies them again to whatever got in without it.
//
// The Validate functions take a job with or without its defaults, and do not change it.
package jobspec

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/muster-scheduler/muster/events"
)

// MaxPods keeps one job from exhausting the memory of the controller that serves them all.
const MaxPods = 20_000

var (
	namePath = field.NewPath("metadata", "name")
	specPath = field.NewPath("spec")
)

// validatePodNames checks that the name of a role's last pod, which is the longest, is short enough for a host name.
func validatePodNames(job, role string, replicas int32) field.ErrorList {
	pod := events.Slot{Task: strings.ToLower(role), Index: int(max(replicas-1, 0))}.PodName(job)
	if excess := len(pod) - validation.DNS1123LabelMaxLength; excess > 0 {
		return field.ErrorList{field.Invalid(namePath, job, fmt.Sprintf("too long by %d for its pods: the name %s must be no more than %d characters",
			excess, pod, validation.DNS1123LabelMaxLength))}
	}
	return nil
}

// invalid turns the complaints of one of Kubernetes' string checks into errors.
func invalid(path *field.Path, value, why string, complaints []string) (errs field.ErrorList) {
	for _, complaint := range complaints {
		errs = append(errs, field.Invalid(path, value, why+": "+complaint))
	}
	return errs
}

func validateSize(path *field.Path, pods int64) field.ErrorList {
	if pods > MaxPods {
		return field.ErrorList{field.Forbidden(path, fmt.Sprintf("the replicas add up to %d, and a job may have at most %d pods", pods, MaxPods))}
	}
	return nil
}

// validateMinimum checks an optional count of pods against how many there can be.
func validateMinimum(path *field.Path, minimum *int32, pods int64) field.ErrorList {
	if minimum != nil && int64(*minimum) > pods {
		return field.ErrorList{field.Invalid(path, *minimum, fmt.Sprintf("can never be met by %d replicas", pods))}
	}
	return atLeast(path, minimum, 0)
}

func atLeast[N int32 | int64](path *field.Path, value *N, least N) field.ErrorList {
	if value != nil && *value < least {
		return field.ErrorList{field.Invalid(path, *value, fmt.Sprintf("must be at least %d", least))}
	}
	return nil
}

func requireContainers(path *field.Path, template *corev1.PodTemplateSpec) field.ErrorList {
	if len(template.Spec.Containers) == 0 {
		return field.ErrorList{field.Required(path.Child("template", "spec", "containers"), "a pod needs a container")}
	}
	return nil
}
