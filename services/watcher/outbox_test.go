package watcher

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
)

func TestOutboxHidesNoBindOfAMemberThatHasGone(t *testing.T) {
	waiting := &events.Pod{Object: events.Object{UID: "a"}, Group: "g", Phase: corev1.PodPending}
	bound, told, gone := *waiting, *waiting, &events.Gone{UID: "a"}
	bound.Node, told.Told = "n", "why"
	for last, want := range map[*events.Pod][]events.Event{&bound: {&bound, gone}, &told: {gone}} {
		out := newOutbox([]events.Fact{waiting}, 0)
		out.take()
		p, _ := measure(last)
		out.put(last.Subject(), last.UID, p)
		out.put(last.Subject(), last.UID, projection{})
		if got := out.take(); !reflect.DeepEqual(got, want) {
			t.Errorf("the log gets %s, want %s", events.JSON(got), events.JSON(want))
		}
	}
}
