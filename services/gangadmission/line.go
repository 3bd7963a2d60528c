package gangadmission

import (
	"time"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// placeLifetime is how long an admitted group keeps its place in line for pods that do not appear.
const placeLifetime = time.Minute

// placeOf sends a group to the back of the line when it asks for more than it has stood in line for, and when its first pods come late.
func (a *admission) placeOf(gang *cluster.Gang, phase scheduling.PodGroupPhase) events.Place {
	if gang.Phase == nil {
		return events.Place{}
	}
	old, ran := gang.Phase.Place, hasRun(gang)
	if phase == scheduling.PodGroupInqueue && !ran && !gang.Lacking(cluster.Tally.Placeable).Met() && !isRunByMuster(gang) {
		if lapses := a.since(gang, phase).Add(placeLifetime); a.state.Now.Before(lapses) {
			a.pending.AwaitTime(gang, lapses)
			return old
		}
		return events.Place{Lapsed: true}
	}
	switch outgrown := a.state.Outgrown(gang); {
	case old.Lapsed || (outgrown && old.Requeued.IsZero()):
		return events.Place{Requeued: a.state.Now}
	case outgrown || !ran:
		return old
	}
	return events.Place{}
}
