package preemption

import "github.com/muster-scheduler/muster/shared/cluster"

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
