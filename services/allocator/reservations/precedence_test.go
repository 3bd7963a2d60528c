package reservations_test

import (
	"testing"

	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/shared/quota"
)

func TestWhoIsBoundByWhom(t *testing.T) {
	// The reservation's gang has priority 5 in queue "mine". It is new, or has waited for holdAfter, or has evicted.
	type bound struct{ byNew, byStarved, byPreemptor bool }
	for name, c := range map[string]struct {
		queue    string
		priority int32
		reservations.Contender
		want bound
	}{
		"a lower priority":                     {queue: "mine", priority: 4, want: bound{true, true, true}},
		"an equal":                             {queue: "mine", priority: 5, want: bound{false, true, true}},
		"a higher priority that would start":   {queue: "mine", priority: 6, want: bound{false, false, false}},
		"a higher priority that would reserve": {"mine", 6, reservations.Contender{Purpose: reservations.Reserve}, bound{false, false, true}},
		"a partial gang":                       {"mine", 4, reservations.Contender{Purpose: reservations.Complete}, bound{false, false, false}},
		"a preemptor":                          {"mine", 4, reservations.Contender{Preemptor: true}, bound{false, false, true}},
		"a lower priority of a poorer queue":   {queue: "poorer", priority: 4, want: bound{false, true, true}},
		"a higher priority of a poorer queue":  {queue: "poorer", priority: 6, want: bound{false, false, true}},
		"a lower priority of a richer queue":   {queue: "richer", priority: 4, want: bound{true, true, true}},
		"a higher priority of a richer queue":  {queue: "richer", priority: 6, want: bound{false, true, true}},
		"a queue of higher priority":           {queue: "urgent", priority: 4, want: bound{false, false, true}},
	} {
		w := newWorld()
		c.Ticket = w.waiter("contender", c.queue, c.priority, 0)
		binds := func(res *reservations.Reservation) bool {
			w.Set(res.Gang, res)
			return w.ViewOf(&c.Contender) != reservations.View{}
		}
		young, old := w.waiter("keeper", "mine", 5, holdAfter-1), w.waiter("keeper", "mine", 5, holdAfter)
		preempting := w.seats(young, "n2")
		preempting.Preempting = true
		check(t, name, bound{binds(w.seats(young, "n2")), binds(w.seats(old, "n2")), binds(preempting)}, c.want)
	}
}

func TestEachGangSeesOnlyTheReservationsThatBindIt(t *testing.T) {
	w := newWorld()
	high, middle, low := w.waiter("high", "mine", 3, 0), w.waiter("middle", "mine", 2, 0), w.waiter("low", "mine", 1, 0)
	w.Set(high.Gang, w.seats(high, "n2"))
	w.Set(middle.Gang, w.seats(middle, "n1", "n2"))

	check(t, "free for low", w.freeFor(reservations.Contender{Ticket: low}), []int{0, 0})
	check(t, "free for middle", w.freeFor(reservations.Contender{Ticket: middle}), []int{1, 2})
	check(t, "free for high", w.freeFor(reservations.Contender{Ticket: high}), []int{1, 4})
	check(t, "free for low, if exempt from high's", w.freeFor(reservations.Contender{Ticket: low, Exempt: []*reservations.Reservation{w.Of(high.Gang)}}), []int{0, 2})
}

func TestSeatsKeepQuotaToo(t *testing.T) {
	w := newWorld()
	high, middle, low := w.waiter("high", "mine", 3, 0), w.waiter("middle", "mine", 2, 0), w.waiter("low", "mine", 1, 0)
	w.Set(high.Gang, w.OfQuota(high, "mine", gpus(1)[0]))
	w.Set(middle.Gang, w.seats(middle, "n2", "n2"))

	for c, want := range map[*reservations.Contender]int64{{Ticket: high}: 0, {Ticket: middle}: 1, {Ticket: low}: 5} {
		kept, _ := w.KeptQuota(c, quota.Limit{Queue: "mine", Resource: "nvidia.com/gpu"})
		check(t, "kept from "+c.Gang.Key.Name, kept, want)
	}
}
