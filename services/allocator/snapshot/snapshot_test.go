package snapshot_test

import (
	"testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
)

func TestAssumeTakesRoomAndQuotaUntilForget(t *testing.T) {
	w := newWorld()
	w.add("runs", plain, 2, "n1")
	w.add("a", plain, 3, "", "")

	a := w.assume("a")
	check(t, "free", w.free(), []int{2, 1, 1})
	check(t, "charged", w.charged(), 8)
	check(t, "assumed", w.Assumed(w.gang("a")), snapshot.Assumed{Amounts: gpus(6), Pods: 2})

	w.Forget(a)
	check(t, "free after Forget", w.free(), []int{2, 4, 4})
	check(t, "charged after Forget", w.charged(), 2)
	check(t, "pods assumed after Forget", w.Assumed(w.gang("a")).Pods, 0)
}

func TestAMinimumIsAssumedWholeOrNotAtAll(t *testing.T) {
	w := newWorld()
	w.add("a", plain, 3, "", "", "", "")

	check(t, "nodes of the minimum", w.assume("a").Nodes, nil)
	check(t, "free", w.free(), []int{4, 4, 4})
	check(t, "charged", w.charged(), 0)

	check(t, "nodes of as many as fit", w.Assume(w.request("a", snapshot.AsManyAsFit)).Nodes, []string{"n1", "n2", "n3", ""})
	check(t, "charged for those", w.charged(), 9)
}

func TestAssumeTakesPortsVolumesAndDevicesUntilForget(t *testing.T) {
	for k, wantLeft := range map[kind][]string{port: {"n2", "n3"}, device: {"n2", "n3"}, volume: nil, exclusive: nil} {
		t.Run(string(k), func(t *testing.T) {
			w := newWorld()
			w.add("first", k, 1, "")
			w.add("second", k, 1, "")

			a := w.assume("first")
			check(t, "the second fits on", w.fitsOn("second"), wantLeft)
			w.Forget(a)
			check(t, "after Forget it fits on", w.fitsOn("second"), nodes)
		})
	}
}

func TestAnAssumptionOutlivesItsCycleOnlyIfItIsRecorded(t *testing.T) {
	w := newWorld()
	w.add("recorded", port, 3, "")
	w.add("dropped", port, 2, "")
	w.assume("recorded")
	w.assume("dropped")
	check(t, "free in the cycle", w.free(), []int{1, 2, 4})

	w.fold(&events.Placement{Group: object("group", "recorded"), Members: []events.Assignment{{Pod: "pod/recorded-0", Node: "n1"}}})
	check(t, "free in the next", w.free(), []int{1, 4, 4})
	check(t, "charged", w.charged(), 3)

	w.ForgetPod(w.pods("recorded")[0])
	check(t, "after ForgetPod another fits on", w.fitsOn("dropped"), nodes)
	check(t, "charged after ForgetPod", w.charged(), 0)
}

func TestForgetHoldsFreesHeldRoomForOneCycle(t *testing.T) {
	w := newWorld()
	w.add("a", plain, 1, "n1")
	w.add("other", repelling, 1, "")
	w.fold(&events.Placement{Group: object("group", "a"), Holds: []events.Hold{{Template: w.pods("a")[0].Template, Count: 1, Nodes: []string{"n2"}}}})

	w.ForgetHolds(w.gang("a"))
	check(t, "free", w.free(), []int{3, 4, 4})
	check(t, "charged", w.charged(), 1)
	check(t, "the other fits on", w.fitsOn("other"), []string{"n2", "n3"})

	w.Refresh()
	check(t, "free in the next cycle", w.free(), []int{3, 3, 4})
	check(t, "the other then fits on", w.fitsOn("other"), []string{"n3"})
}

func TestShowCountsJustTheGivenReservationsAsTaken(t *testing.T) {
	w := newWorld()
	w.add("server", port, 1, "")
	one, two := &snapshot.Reserved{For: object("group", "one").Key()}, &snapshot.Reserved{For: object("group", "two").Key()}
	one.Add("n1", &w.pods("server")[0].Needs)
	two.Add("n1", &events.Needs{Requests: gpus(2)})
	two.Add("n2", &events.Needs{Requests: gpus(3)})

	w.Show([]*snapshot.Reserved{one, two})
	check(t, "free beside both", w.free(), []int{1, 1, 4})
	check(t, "the port is free on", w.fitsOn("server"), []string{"n2", "n3"})
	check(t, "charged", w.charged(), 0)

	w.Show([]*snapshot.Reserved{two})
	check(t, "free beside the second", w.free(), []int{2, 1, 4})
	check(t, "the port is then free on", w.fitsOn("server"), nodes)

	w.Refresh()
	check(t, "free in the next cycle", w.free(), []int{4, 4, 4})
}
