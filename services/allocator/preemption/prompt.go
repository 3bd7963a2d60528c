package preemption

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/budget"
	"github.com/muster-scheduler/muster/services/allocator/snapshot"
	"github.com/muster-scheduler/muster/services/allocator/victims"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// A guarantee that is met only after a long grace period is not met. So its owner waits for such a pod only if no other victims will do.

// planPromptFirst plans for some members that take so much. If the request is prompt, it does not fall back on slow pods.
func (e *Evictions) planPromptFirst(r Request, some []snapshot.Member, least events.Resources, out *Outcome) (looks int) {
	preemptor := victims.Preemptor{
		Gang: r.Gang, Priority: r.Priority, Amounts: e.snapshot.Contested(r.Gang, least, r.Failure), Asks: least, SparesOnly: r.Spares && !r.Entitled,
	}
	if insists := r.prompt; insists || e.isOwed(&r, least) {
		r.prompt, preemptor.Prompt = true, true
		picker := e.newPicker(preemptor)
		if looks = e.plan(&r, some, picker, out); insists || out.Reservation != nil || (!picker.PassedSlow && !e.anyLingers()) {
			return looks
		}
		r.prompt, preemptor.Prompt = false, false
	}
	return looks + e.plan(&r, some, e.newPicker(preemptor), out)
}

// hasten sets the outcome for an owner that has victims, if some pod is slow to go and it can do without that one's room.
func (e *Evictions) hasten(r Request, out *Outcome) {
	if !e.anyLingers() || !e.isOwed(&r, r.Failure.Least) {
		return
	}
	r.prompt = true
	looks := e.plan(&r, e.seatedMembers(&r), nil, out)
	if out.Reservation == nil && !e.state.NeverPreempts(r.Gang) && e.rings.trusts(r.Gang) && e.budget.Allows(budget.Preempt, r.Gang) {
		looks += e.findVictims(&r, out)
		e.budget.Spend(budget.Preempt, r.Gang, looks, out.Reservation == nil)
	}
}

func (e *Evictions) isOwed(r *Request, least events.Resources) bool {
	owing, _ := e.guarantees().Owing(e.state.Queues[r.Queue], e.snapshot.Contested(r.Gang, least, r.Failure), least)
	return owing != nil
}

func (e *Evictions) anyLingers() bool {
	going, _ := e.going()
	return slices.ContainsFunc(going, e.lingers)
}

// lingers goes by the deletion of a pod that has one, since that may give another grace period than the pod's own.
func (e *Evictions) lingers(pod *cluster.Pod) bool {
	if pod.Deleting {
		return pod.GoneBy.Sub(e.state.Now) > events.PromptStop
	}
	return pod.SlowToStop
}
