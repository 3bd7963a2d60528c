package preemption_test

import (
	"reflect"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/services/allocator/members"
	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/services/allocator/preemption"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/services/allocator/restraints"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/waitqueue"
)

func TestAVictimThatProvesNeedlessIsReprieved(t *testing.T) {
	// "small" does not free enough of n2. On n1, "tiny" is the cheapest and goes first, but "large" must go too and is enough alone.
	out, victims := preempt(3, gang("tiny", "n1", 1, 1), gang("large", "n1", 2, 3), gang("small", "n2", 1, 2), gang("high", "n2", 20, 2))
	check(t, "victims", victims, []events.Victim{{Group: object("group", "large"), Pods: []types.UID{"pod/large"}, Whole: true, Grounds: events.Preempted}})
	check(t, "why", out.Why, &events.Reason{Cause: events.Preempting, Need: 1})
	if !out.Reservation.IsPreemptor() {
		t.Fatal("the victim's room is not kept")
	}
	check(t, "seats", out.Reservation.Seats, []events.Seat{{Pod: "pod/preemptor", Node: "n1"}})
}

func TestNobodyIsEvictedIfTheGangWouldStillNotFit(t *testing.T) {
	out, victims := preempt(3, gang("a", "n1", 1, 2), gang("high-a", "n1", 20, 2), gang("b", "n2", 1, 2), gang("high-b", "n2", 20, 2))
	check(t, "victims", victims, nil)
	check(t, "outcome", out, preemption.Outcome{})
}

// preempt is the turn of a gang of priority 10, which wants so many GPUs, on two nodes of 4.
func preempt(wants int64, running ...[]events.Event) (preemption.Outcome, []events.Victim) {
	facts := append(gang("preemptor", "", 10, wants),
		&events.Node{Object: object("node", "n1"), Allocatable: gpus(4)}, &events.Node{Object: object("node", "n2"), Allocatable: gpus(4)},
		queue(events.RootQueue, events.QueuePolicy{}), queue("q", events.QueuePolicy{}))
	for _, more := range running {
		facts = append(facts, more...)
	}
	state := cluster.New()
	room, work, book := snapshot.New(state, nil), budget.New(state), &restraints.Book{}
	evictions := preemption.New(state, events.Settings{Evict: true}, room, reservations.New(state, room, work, book, time.Minute), work, book)
	changes := state.Fold(events.Message{Time: time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC), Events: facts})
	room.Observe(changes)
	evictions.Observe(changes)
	room.Refresh()

	preemptor := state.Gangs[types.NamespacedName{Name: "preemptor"}]
	p := plan.Follow(state, preemptor, plan.News{})
	unplaced := members.New(state, room, preemptor, &p)
	minimum, _, _ := unplaced.Gather()
	out := evictions.Preempt(preemption.Request{
		Contender: reservations.Contender{Ticket: new(waitqueue.NewTicket(state, preemptor))}, Plan: &p, Members: unplaced,
		Minimum: minimum, Failure: room.Nodes().Try(unplaced.Problem(unplaced.List, minimum)).Failure,
	})
	return out, evictions.Of(preemptor)
}

// gang has one pod.
func gang(name, node string, priority int32, asks int64) []events.Event {
	return []events.Event{
		&events.PodGroup{Object: object("group", name), Queue: "q", MinMember: 1}, &events.Phase{Group: object("group", name), Phase: scheduling.PodGroupInqueue},
		&events.Pod{Object: object("pod", name), Group: name, Node: node, Priority: priority, Template: events.Template{Needs: events.Needs{Requests: gpus(asks)}}},
	}
}

func queue(name string, policy events.QueuePolicy) *events.Queue {
	policy.Weight = 1
	if name != events.RootQueue && policy.Parent == "" {
		policy.Parent = events.RootQueue
	}
	return &events.Queue{Object: object("queue", name), QueuePolicy: policy}
}

func object(kind, name string) events.Object {
	return events.Object{UID: types.UID(kind + "/" + name), Name: name}
}

func gpus(count int64) events.Resources {
	return events.Resources{{Name: "nvidia.com/gpu", Value: count}}
}

func check[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
