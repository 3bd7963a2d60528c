package reservations_test

import (
	"fmt"
	"testing"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
)

func TestSetReportsJustWhatIsGivenUp(t *testing.T) {
	w := newWorld()
	a := w.waiter("a", "mine", 1, 0)
	check(t, "by the first", w.Set(a.Gang, w.seats(a, "n1", "n2")), reservations.Freed{})
	check(t, "by the same seats", w.Set(a.Gang, w.seats(a, "n2", "n1")), reservations.Freed{})
	check(t, "by a move", w.Set(a.Gang, w.seats(a, "n2", "n2")), reservations.Freed{Nodes: []string{"n1"}})
	check(t, "by the end", w.Set(a.Gang, nil), reservations.Freed{Nodes: []string{"n2"}, Queues: []string{"mine"}, Vacancy: true})
	check(t, "empty", w.Empty(), true)
	check(t, "free for others", w.freeFor(reservations.Contender{Ticket: w.waiter("b", "mine", 0, 0)}), []int{1, 4})
}

func TestOnlyChangesAreRecorded(t *testing.T) {
	w := newWorld()
	a := w.waiter("a", "mine", 1, 0)
	w.Set(a.Gang, w.seats(a, "n1", "n2"))
	check(t, "the first", w.record(), []events.Event{&events.Reservation{
		Group: object("group", "a"), Amounts: gpus(4), Gained: noon, Most: 1,
		Seats: []events.Seat{{Pod: "pod/a-0", Node: "n1"}, {Pod: "pod/a-1", Node: "n2", Free: true}},
	}})

	w.Set(a.Gang, w.seats(a, "n1", "n2"))
	check(t, "the same again", w.record(), nil)
	w.Set(a.Gang, nil)
	check(t, "the end", w.record(), []events.Event{&events.Reservation{Group: object("group", "a")}})

	w.Set(a.Gang, w.seats(a, "n1", "n2"))
	w.Set(a.Gang, nil)
	check(t, "one that began and ended in a cycle", w.record(), nil)
}

func TestANewTableTakesOverFromTheLog(t *testing.T) {
	w := newWorld()
	a, b := w.waiter("a", "mine", 1, 0), w.waiter("b", "mine", 0, 0)
	w.Set(a.Gang, w.seats(a, "n2"))
	w.record()

	w.restart()
	w.Restore(a)
	check(t, "free for others", w.freeFor(reservations.Contender{Ticket: b}), []int{1, 2})
	check(t, "recorded", w.record(), nil)
}

func TestAFullTableHasSpaceOnlyForTheGangsInIt(t *testing.T) {
	w := newWorld()
	late := w.waiter("late", "mine", 0, 0)
	for i := range 64 {
		check(t, "space before it is full", w.HasSpaceFor(late.Gang), true)
		ticket := w.waiter(fmt.Sprint("gang", i), "mine", 1, 0)
		w.Set(ticket.Gang, w.seats(ticket, "n2"))
		check(t, "space for a gang that is in it", w.HasSpaceFor(ticket.Gang), true)
	}
	check(t, "space once it is full", w.HasSpaceFor(late.Gang), false)
	check(t, "the view of all 64", w.ViewOf(&reservations.Contender{Ticket: late}).Reservations(), 1<<64-1)
}
