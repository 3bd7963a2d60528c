package events_test

import (
	"testing"

	"github.com/muster-scheduler/muster/events"
)

func FuzzSlotOf(f *testing.F) {
	f.Add("pi", "pi-worker-12")
	f.Add("a-b", "a-b-c-d-007")
	f.Fuzz(func(t *testing.T, job, pod string) {
		if slot, fits := events.SlotOf(job, pod); fits && (slot.Index < 0 || slot.PodName(job) != pod) {
			t.Fatalf("%q of %q is taken for %+v", pod, job, slot)
		}
	})
}
