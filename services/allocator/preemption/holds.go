package preemption

import (
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// HasEvicted reports whether a gang goes whole, and none of its members runs any more. Its holds then give it no claim to their room.
func (e *Evictions) HasEvicted(gang *cluster.Gang) bool {
	return e.wholes[gang.Key] > 0 && gang.Tally[cluster.Bound]+gang.Tally[cluster.Assigned] == 0
}

// holdsGoing returns the held members of the gangs that go whole, in no order.
func (e *Evictions) holdsGoing() (held []*cluster.Pod) {
	for key := range e.wholes {
		// One that has begun anew elsewhere keeps its new holds.
		if gang := e.state.Gangs[key]; len(e.snapshot.HeldFor(gang)) > 0 && (e.HasEvicted(gang) || e.WhyEvicted(gang) != nil) {
			held = append(held, e.snapshot.HeldFor(gang)...)
		}
	}
	return held
}

// splitEarlyHolders takes out of a plan the gangs that hold room only for members which may yet stay. In their next turn, they give
// that up to a preemptor's reservation. It also returns the room that the plan then frees.
func (e *Evictions) splitEarlyHolders(chosen []events.Victim) (early []*cluster.Gang, others []events.Victim, room []*cluster.Pod) {
	for _, victim := range chosen {
		gang := e.state.Pods[victim.Pods[0]].Gang
		if victim.Whole {
			room = append(room, e.snapshot.HeldFor(gang)...)
		}
		if victim.Whole && e.holdsEarly(gang) {
			early = append(early, gang)
			continue
		}
		others = append(others, victim)
		for _, uid := range victim.Pods {
			room = append(room, e.state.Pods[uid])
		}
	}
	return early, others, room
}

func (e *Evictions) holdsEarly(gang *cluster.Gang) bool {
	return len(e.snapshot.HeldFor(gang)) > 0 && !slices.ContainsFunc(gang.Holds(), func(hold events.Hold) bool {
		pod := gang.Pods[hold.Replaces]
		return pod == nil || pod.Stage != cluster.Bound || e.Dooms(pod.UID)
	})
}
