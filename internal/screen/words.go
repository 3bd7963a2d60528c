package screen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/reason"
)

// Some names the first few of a list, and counts the rest.
func Some(names []string) string { return SomeOf(names, func(name string) string { return name }) }

// SomeOf is Some for things that have names.
func SomeOf[T any](things []T, name func(T) string) string {
	const few = 4
	var names []string
	for _, thing := range things[:min(len(things), few)] {
		names = append(names, name(thing))
	}
	if len(things) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few-1], ", "), len(things)-few+1)
}

// AsOf is the line that says which moment an answer is about.
func AsOf(style Style, sequence uint64, at time.Time) string {
	return style.Paint(Faint, fmt.Sprintf("As of %s, sequence %d.", Clock(at), sequence)) + "\n"
}

// Age is a span of time as kubectl writes it, or "-" if its start is not known.
func Age(since, now time.Time) string {
	if since.IsZero() {
		return "-"
	}
	return duration.HumanDuration(max(0, now.Sub(since)))
}

// Clock is a time in the user's zone, in a form that --at takes.
func Clock(at time.Time) string { return at.Local().Format("2006-01-02 15:04:05.000") }

// Amounts leaves out the count of pods, and what there is none of.
func Amounts(resources events.Resources) string {
	return reason.Amounts(slices.DeleteFunc(slices.Clone(resources), func(a events.Amount) bool {
		return a.Name == corev1.ResourcePods || a.Value == 0
	}))
}

// CompareNames puts worker-2 before worker-10.
func CompareNames(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }
