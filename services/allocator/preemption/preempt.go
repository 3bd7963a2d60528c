package preemption

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/services/allocator/members"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/plan"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// overdueAfter is how long past its grace period a pod is still counted on to go.
const overdueAfter = 2 * time.Minute

// Request is a gang whose last attempt has left members out.
type Request struct {
	reservations.Contender
	Plan    *plan.Plan
	Members *members.Unplaced
	// Minimum is what the attempt was for, unless Spares is set: then the gang has its minimum.
	Minimum cluster.Minimum
	Spares  bool
	// Entitled is set if those members may evict whole gangs all the same, as announced pods and replicas may.
	Entitled bool
	Failure  *placement.Failure
	// RetryAt is that of the gang's last Outcome.
	RetryAt time.Time
	// prompt is set for a plan that counts on no pod which is slow to go.
	prompt bool
	// first is set if the gang had no room cleared for it before this turn.
	first bool
}

// Outcome is the answer to a Request.
type Outcome struct {
	// Reservation keeps the room of the gang's victims, and Why says so. Both are nil if it has none to wait for.
	Reservation *reservations.Reservation
	Why         *events.Reason
	// RetryAt is when time alone may change the answer, or zero: when a protected pod may be evicted, or one that is leaving is overdue.
	RetryAt time.Time
}

// Preempt keeps a gang's plan if that still works, and else makes a new one.
func (e *Evictions) Preempt(r Request) (out Outcome) {
	gang, table := r.Gang, e.reservations
	if out.RetryAt = r.RetryAt; !table.HasSpaceFor(gang) {
		return out // the review that follows the end of another reservation tries again
	}
	if !r.RetryAt.IsZero() && !e.state.Now.Before(r.RetryAt) {
		out.RetryAt = time.Time{}
		e.budget.Reset(budget.Preempt, gang)
	}
	table.Show(table.ViewOf(&r.Contender))
	looks := 0
	r.first = !r.Preemptor
	if e.awaitedPods(&r) > 0 {
		if e.hasten(r, &out); out.Reservation == nil {
			looks = e.plan(&r, e.seatedMembers(&r), nil, &out)
		}
	}
	if out.Reservation != nil {
		return out
	}
	if r.Preemptor {
		if len(e.snapshot.Assumed(gang).Amounts) == 0 && len(e.displacedBy(gang)) > 0 {
			e.rings.setBack(gang) // the room has gone to another
		}
		table.Of(gang).CallOff()
		r.Preemptor = false
		table.Show(table.ViewOf(&r.Contender))
	}
	if e.hasGrounds(r.Ticket, r.Failure.Least) && !e.state.NeverPreempts(gang) && e.rings.trusts(gang) && (len(e.displacedBy(gang)) > 0 || e.budget.Allows(budget.Preempt, gang)) {
		looks += e.findVictims(&r, &out)
		e.budget.Spend(budget.Preempt, gang, looks, out.Reservation == nil)
	}
	return out
}

// findVictims plans for the whole minimum or, of spare members, for as many as it can.
func (e *Evictions) findVictims(r *Request, out *Outcome) (looks int) {
	for count := len(r.Members.List); out.Reservation == nil && count > 0; count /= 2 {
		portion := r.Members.Portion(count)
		some, least := r.Members.List[:portion], r.Failure.Least
		if r.Spares {
			least = nil
			for _, m := range some {
				least = least.Plus(m.Needs.Requests, 1)
			}
			if !e.hasGrounds(r.Ticket, least) {
				looks += len(some)
				continue
			}
		}
		if looks += e.planPromptFirst(*r, some, least, out); !r.Spares {
			break
		}
	}
	return looks
}

// plan sets the outcome if the members fit once the pods that are leaving have gone, and any more that the picker chooses. The picker may be nil.
func (e *Evictions) plan(r *Request, some []snapshot.Member, picker *victims.Picker, out *Outcome) (looks int) {
	if len(some) == 0 {
		return 0
	}
	minimum := r.Minimum
	if r.Spares {
		minimum = cluster.Minimum{Total: len(some)}
	}
	going, overdue := e.going()
	if r.prompt {
		going = slices.DeleteFunc(going, e.lingers)
	}
	s := e.newSearch(&r.Contender, r.Members.Problem(some, minimum), picker)
	nodes, chosen := s.run(going)
	out.RetryAt = core.Earlier(out.RetryAt, overdue)
	var yielders []*cluster.Gang
	if early, others, room := e.splitEarlyHolders(chosen); len(early) > 0 && r.first {
		if beside, _ := e.newSearch(&r.Contender, r.Members.Problem(some, minimum), nil).run(slices.Concat(going, room)); beside != nil {
			nodes, chosen, yielders = beside, others, early
		}
	}
	if picker != nil {
		// The exhaustive search is bounded, and does not lengthen the gang's pause.
		e.budget.Use(s.extra)
		s.looks, out.RetryAt = s.spent()-s.extra, core.Earlier(out.RetryAt, picker.RetryAt)
		if len(chosen) > 0 {
			e.add(r.Gang, chosen)
			r.Plan.Adopt()
		}
	}
	// A gang that has no victims to wait for waits like any other.
	if pods := e.awaitedPods(r); nodes != nil && pods+len(yielders) > 0 {
		out.Reservation = e.reservations.OfSeats(r.Ticket, some, nodes)
		out.Reservation.Preempting = true
		if e.dropped.Add(yielders...); pods > 0 {
			out.Why = &events.Reason{Cause: events.Preempting, Need: pods}
		}
	}
	return s.looks
}

// seatedMembers returns the members that the gang's victims make room for, each preferring the seat that it has.
func (e *Evictions) seatedMembers(r *Request) (seated []snapshot.Member) {
	seats := map[types.UID]string{}
	if old := e.reservations.Of(r.Gang); old != nil {
		for _, seat := range old.Seats {
			seats[seat.Pod] = seat.Node
		}
	}
	for _, m := range r.Members.List {
		if m.Pod != nil && seats[m.Pod.UID] != "" {
			m.Prefer = seats[m.Pod.UID]
		} else if r.Spares {
			continue
		}
		seated = append(seated, m)
	}
	return seated
}

// awaited returns, in no order, the pods of a gang's victims. If it has none and lacks its minimum, it returns those
// of lower priorities in its queue, which would start in the room only to be evicted in their turn.
func (e *Evictions) awaited(c *reservations.Contender, spares bool) (pods []types.UID) {
	own := spares || len(e.displacedBy(c.Gang)) > 0
	for gang := range e.listed {
		if (own && gang == c.Gang) || (!own && gang.Group != nil && gang.Group.Queue == c.Queue && e.state.Priority(gang) < c.Priority) {
			for _, victim := range e.displacedBy(gang) {
				pods = append(pods, victim.Pods...)
			}
		}
	}
	if !own && len(pods) > 0 && e.state.NeverPreempts(c.Gang) {
		return nil
	}
	return pods
}

func (e *Evictions) awaitedPods(r *Request) int { return len(e.awaited(&r.Contender, r.Spares)) }

// VictimsHaveGone reports whether nothing is left to wait for of the victims that make room for a gang, or for its spare members.
func (e *Evictions) VictimsHaveGone(c *reservations.Contender, spares bool) bool {
	for _, uid := range e.awaited(c, spares) {
		if pod := e.state.Pods[uid]; pod != nil && pod.Location() != "" && !e.isOverdue(pod) {
			return false
		}
	}
	return true
}

func (e *Evictions) isOverdue(pod *cluster.Pod) bool {
	return pod.Deleting && !e.state.Now.Before(pod.GoneBy.Add(overdueAfter))
}

// going returns the pods that are being deleted or evicted, whoever asked for that, and when the first of them will be overdue.
func (e *Evictions) going() (pods []*cluster.Pod, overdue time.Time) {
	for pod := range e.leaving {
		if pod.Node != "" && !e.isOverdue(pod) {
			pods, overdue = append(pods, pod), core.Earlier(overdue, pod.GoneBy.Add(overdueAfter))
		}
	}
	for uid := range e.doomed {
		if pod := e.state.Pods[uid]; pod != nil && pod.Stage == cluster.Bound {
			pods = append(pods, pod)
		}
	}
	return append(pods, e.holdsGoing()...), overdue
}
