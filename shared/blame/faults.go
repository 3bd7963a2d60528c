package blame

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/muster-scheduler/muster/events"
)

// Faults has the first fault in each part of an object, such as spec.capability or status.conditions.
type Faults field.ErrorList

func (f *Faults) add(fault *field.Error) {
	if !slices.ContainsFunc(*f, func(other *field.Error) bool { return partOf(other) == partOf(fault) }) {
		*f = append(*f, fault)
	}
}

func partOf(fault *field.Error) string {
	list, _, _ := strings.Cut(fault.Field, "[")
	steps := strings.SplitN(list, ".", 3)
	return strings.Join(steps[:min(len(steps), 2)], ".")
}

// In returns the first fault whose field begins with the prefix, or nil.
func (f Faults) In(prefix string) *field.Error {
	return f.first(func(fault *field.Error) bool { return strings.HasPrefix(fault.Field, prefix) })
}

// BeyondStatus returns the first fault in what the object's author wrote, or nil. The status is a controller's.
func (f Faults) BeyondStatus() *field.Error {
	return f.first(func(fault *field.Error) bool { return !strings.HasPrefix(fault.Field, "status") })
}

func (f Faults) first(wanted func(*field.Error) bool) *field.Error {
	if at := slices.IndexFunc(f, wanted); at >= 0 {
		return f[at]
	}
	return nil
}

// Mark notes the faults in a parsed object, so that they are still known once it is typed. They travel in
// selfLink, which the API server never stores: no user can set it, and writing the object back does not.
func (f Faults) Mark(object map[string]any) {
	if metadata, is := object["metadata"].(map[string]any); is && len(f) > 0 {
		metadata["selfLink"] = string(events.JSON(f))
	}
}

// Of returns the faults that an object was marked with. The values at fault are missing from it.
func Of(object metav1.Object) (faults Faults) {
	if mark := object.GetSelfLink(); strings.HasPrefix(mark, "[") {
		_ = kubejson.Unmarshal([]byte(mark), &faults) // anything else is no mark
	}
	return slices.DeleteFunc(faults, func(fault *field.Error) bool { return fault == nil })
}
