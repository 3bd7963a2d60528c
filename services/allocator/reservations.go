package allocator

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/line"
)

const (
	// maxSeated is how many reservations may have seats: one for each bit of a mask. Half are kept for preemptors.
	maxSeated = 64
	// A reservation of more than fewSeats is planned and recorded less often, by so much for each further seat.
	fewSeats      = 128
	replanPerSeat = time.Millisecond
	recordPerSeat = 10 * time.Millisecond
	// recheckQuotaAfter is how often, at most, a gang that keeps quota is seen to still be able to fit.
	recheckQuotaAfter = 5 * time.Second
)

// reservation is the working copy of a Reservation. The log may lag behind a large one.
type reservation struct {
	events.Reservation
	line.Ticket
	// rooms sums the seats by node, and ground is one that it waits for. guests are the seats that repel other pods.
	rooms  map[string]events.Resources
	ground string
	guests []placement.Occupant
	// queues are those whose quota it keeps.
	queues []string

	planned, recorded time.Time
	shown             bool
	// usable and compared are known for one version of the fleet.
	version  int
	usable   *time.Time
	compared comparison
}

func (res *reservation) after(at time.Time, perSeat time.Duration) time.Time {
	return at.Add(time.Duration(max(0, len(res.Seats)-fewSeats)) * perSeat)
}

// mask is a set of the seated reservations.
type mask uint64

// reservations are not in the fleet, since each binds only some gangs. They are shown to each gang for its turn.
type reservations struct {
	of      map[*cluster.Gang]*reservation
	seated  []*reservation
	byQueue map[string][]*reservation
	// changed are the gangs whose reservation may differ from the log's.
	changed cluster.Set[*cluster.Gang]
}

func newReservations() reservations {
	return reservations{of: map[*cluster.Gang]*reservation{}, byQueue: map[string][]*reservation{}}
}

// reserve replaces a gang's reservation. Nil ends it.
func (r *round) reserve(gang *cluster.Gang, next *reservation) {
	rs, old := &r.reservations, r.reservations.of[gang]
	if old == nil && next == nil && gang.Reservation == nil {
		return
	}
	rs.changed.Add(gang)
	r.version++
	if p := r.waiting.line.Of(gang); p != nil {
		p.Note.preempting = next != nil && next.Preempting
	}
	if old != nil {
		r.withdraw(old, next)
	}
	if next == nil {
		return
	}
	rs.of[gang], next.planned = next, r.state.Now
	if old != nil {
		next.recorded = old.recorded
	}
	if len(next.Seats) > 0 {
		rs.seated = append(rs.seated, next)
	}
	for _, queue := range next.queues {
		rs.byQueue[queue] = append(rs.byQueue[queue], next)
	}
}

// withdraw lets the gangs that a reservation has kept waiting see what the next one, if any, does not keep.
func (r *round) withdraw(old, next *reservation) {
	rs, w := &r.reservations, r.waiting
	r.showOne(old, false)
	isOld := func(res *reservation) bool { return res == old }
	delete(rs.of, old.Gang)
	rs.seated = slices.DeleteFunc(rs.seated, isOld)
	if next == nil || next.Preempting != old.Preempting || next.Ticket != old.Ticket || next.Limit != old.Limit {
		next, w.vacancy = &reservation{}, true
		r.foresight.renew()
	}
	for _, queue := range old.queues {
		if rs.byQueue[queue] = slices.DeleteFunc(rs.byQueue[queue], isOld); len(rs.byQueue[queue]) == 0 {
			delete(rs.byQueue, queue)
		}
		if !next.Amounts.Covers(old.Amounts) {
			w.freedQueues.Add(queue)
		}
	}
	for node, amounts := range old.rooms {
		if !next.rooms[node].Covers(amounts) {
			w.freedNodes.Add(node)
			if len(old.guests) > 0 {
				w.shakePeers()
			}
		}
	}
}

// view shows the fleet as a gang sees it.
func (r *round) view(p *place) { r.show(r.maskOf(p)) }

// viewBare shows the fleet as it is, with no room reserved.
func (r *round) viewBare() { r.show(0) }

// maskOf returns the seated reservations that bind a gang.
func (r *round) maskOf(p *place) (bound mask) {
	for i, res := range r.reservations.seated {
		if r.binds(res, p) {
			bound |= 1 << i
		}
	}
	return bound
}

// show makes just these reservations take room in the fleet.
func (r *round) show(bound mask) {
	for i, res := range r.reservations.seated {
		r.showOne(res, bound&(1<<i) != 0)
	}
}

func (r *round) showOne(res *reservation, shown bool) {
	if res.shown == shown {
		return
	}
	sign, keeper := -1, res.Gang.Key.String()
	res.shown = shown
	if shown {
		sign = +1
	}
	for node, amounts := range res.rooms {
		r.fleet.Reserve(node, amounts, keeper, sign)
	}
	r.fleet.Census.Quietly(func() {
		for i, guest := range res.guests {
			if !shown {
				guest = placement.Occupant{}
			}
			r.fleet.Census.Set(types.UID(fmt.Sprint(keeper, "/seat/", i)), guest)
		}
	})
}

// wakeReservers gives a turn to each gang whose seats may be gone, no longer of use, or free sooner elsewhere.
func (a *allocator) wakeReservers() {
	w := a.waiting
	for _, res := range a.reservations.seated {
		woken := w.reviewing || w.line.Of(res.Gang).Note.stirred()
		for node := range w.changedNodes {
			woken = woken || res.rooms[node] != nil
		}
		if due := res.after(res.planned, replanPerSeat); woken && a.state.Now.Before(due) {
			w.alarms.Set(res.Gang, due)
		} else if woken {
			a.dirty.Add(res.Gang)
		}
	}
	w.changedNodes = nil
	if !w.reviewing {
		return
	}
	for gang, res := range a.reservations.of {
		if res.Limit != "" {
			w.alarms.Set(gang, res.planned.Add(recheckQuotaAfter))
		}
	}
}

func (r *round) reservationDecisions() (decisions []events.Event) {
	for _, gang := range cluster.Sorted(r.reservations.changed) {
		old, res := gang.Reservation, r.reservations.of[gang]
		switch {
		case res == nil && old != nil:
			decisions = append(decisions, &events.Reservation{Group: old.Group})
		case res == nil || (old != nil && old.Equal(&res.Reservation)):
		case old != nil && old.Preempting == res.Preempting && r.state.Now.Before(res.after(res.recorded, recordPerSeat)):
			r.waiting.alarms.Set(gang, res.after(res.recorded, recordPerSeat))
		default:
			res.recorded = r.state.Now
			decisions = append(decisions, new(res.Reservation))
		}
	}
	r.reservations.changed = nil
	return decisions
}
