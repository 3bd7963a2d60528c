package cluster_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
)

func TestRoom(t *testing.T) {
	t.Parallel()
	base := log{node("n", gpus(8)), queue("root", ""), queue("q", "root"), queue("other", "root"), group("g", "q", 1)}
	bound, assigned := log{pod("p", "g", on("n"))}, log{pod("p", "g"), assign("g", "p", "n")}
	hold := events.Hold{Template: pod("", "").Template, Count: 3, Nodes: []string{"n", "n"}}
	// room is in GPUs: what the node has given, what the queue q uses and asks for, and what pods of no gang take.
	type room struct{ node, used, asked, foreign int64 }
	for name, c := range map[string]struct {
		log  log
		want room
	}{
		"a waiting pod only asks":               {log{pod("p", "g")}, room{asked: 1}},
		"a pod with a scheduling gate does not": {log{pod("p", "g", func(p *events.Pod) { p.Gated = true })}, room{}},
		"an assigned pod has its room":          {assigned, room{node: 1, used: 1}},
		"its bind takes no more":                {assigned.then(bound...), room{node: 1, used: 1}},
		"an empty placement gives it back":      {assigned.then(&events.Placement{Group: object("group/g")}), room{asked: 1}},
		"so does a back-off": {
			assigned.then(with(assign("g", "p", "n"), func(p *events.Placement) { p.Trouble = &events.Trouble{BackoffUntil: noon} })), room{asked: 1},
		},
		"an assignment outlives its PodGroup":     {assigned.then(gone("group/g")), room{node: 1, used: 1}},
		"a hold takes room where it has a node":   {log{&events.Placement{Group: object("group/g"), Holds: []events.Hold{hold}}}, room{node: 2, used: 2}},
		"a reservation takes none":                {log{&events.Reservation{Group: object("group/g"), Amounts: gpus(1), Seats: []events.Seat{{Node: "n"}}}}, room{}},
		"a pod that is being deleted keeps it":    {bound.then(pod("p", "g", on("n"), deleting)), room{node: 1, used: 1}},
		"a pod that has succeeded gives it back":  {bound.then(pod("p", "g", on("n"), in(corev1.PodSucceeded))), room{}},
		"a pod that has gone gives it back":       {bound.then(gone("pod/p")), room{}},
		"a pod of no gang is charged to no queue": {log{pod("p", "", on("n"))}, room{node: 1, foreign: 1}},
		"an edit of the PodGroup moves no charge": {bound.then(group("g", "other", 1)), room{node: 1, used: 1}},
		"a Move does": {bound.then(group("g", "other", 1), &events.Move{Group: object("group/g"), Queue: "other"}), room{node: 1}},
		"a gang in quarantine keeps its charge and asks for nothing": {
			bound.then(pod("waits", "g"), quarantine("group/g", noon.Add(time.Minute))), room{node: 1, used: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			state := base.then(c.log...).fold()
			q := state.Queues["q"]
			if got := (room{state.Nodes["n"].Used.Get(gpu), q.Used.Get(gpu), q.Asked.Get(gpu), state.Foreign.Get(gpu)}); got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestResourceIsCountedWhileANodeOrQueueHasIt(t *testing.T) {
	t.Parallel()
	widgets := func(count int64) events.Resources { return events.Resources{{Name: widget, Value: count}} }
	asks := func(count int64) func(*events.Pod) { return func(p *events.Pod) { p.Needs.Requests = widgets(count) } }
	state := log{node("a", nil), queue("root", ""), queue("q", "root"), group("g", "q", 1), pod("bound", "g", on("a"), asks(2)), pod("waits", "g", asks(5))}.fold()
	for _, step := range []struct {
		when        string
		event       events.Event
		used, asked int64
	}{
		{"at first", &events.Synced{}, 0, 0},
		{"once the node has some", node("a", widgets(6)), 2, 5},
		{"once it has none again", node("a", nil), 0, 0},
		{"under a capability", with(queue("q", "root"), func(q *events.Queue) { q.Capability = widgets(6) }), 2, 5},
		{"once that is lifted", queue("q", "root"), 0, 0},
	} {
		fold(state, step.event)
		total, onNode := state.Queues["root"].Total, state.Nodes["a"].Used
		if total.Used.Get(widget) != step.used || onNode.Get(widget) != step.used || total.Asked.Get(widget) != step.asked {
			t.Errorf("%s, the queues have %+v and the node %v, want %d used and %d asked for", step.when, total, onNode, step.used, step.asked)
		}
	}
}
