package plan

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	// progressPatience is how long room is held for the promised members of a gang that makes no progress, if another wants it.
	progressPatience = time.Hour
	// noteProgressAfter keeps each member that turns Ready from costing a record.
	noteProgressAfter = 5 * time.Minute
)

// progressOf rises as members are bound, start, turn Ready and succeed, and as promised ones get pods.
// Only a new high counts, so a pod that crashes in a loop or is made again and again makes none.
func progressOf(gang *cluster.Gang) int {
	const stepsToSucceed = 4
	steps := gang.Tally[cluster.Bound] + gang.Running + gang.Ready + stepsToSucceed*gang.Members()[cluster.Succeeded]
	for _, promise := range gang.Promised() {
		steps -= promise.Count
	}
	return steps
}

// FollowProgress ends the holds of promised members if the gang has stood still for too long and wanted says that another gang
// lacks their room. They are placed again once it moves on. It reports whether all that keeps them is that nobody wants the room.
func (p *Plan) FollowProgress(wanted func() bool) (unwanted bool) {
	gang, last := p.gang, p.record.Progress
	if last == nil || !gang.Admitted() {
		return false
	}
	switch steps := progressOf(gang); {
	case last.Stalled:
		p.stalled = steps <= last.Most && gang.Tally.PlacedOrAssigned() > 0 && len(gang.Promised()) > 0
	case steps > last.Most:
		if !p.waitUntil(last.At.Add(noteProgressAfter)) {
			p.record.Progress = &events.Progress{At: p.now, Most: steps}
			p.wakeAt(p.now.Add(progressPatience))
		}
	case p.waitUntil(last.At.Add(progressPatience)):
	case wanted():
		p.record.Progress, p.stalled = &events.Progress{At: last.At, Most: last.Most, Stalled: true}, true
	default:
		return true
	}
	return false
}

// HoldsLapseAt returns from when the holds of a gang's promised members go to any gang that needs them, if it makes no progress. It is zero if there are none.
func HoldsLapseAt(gang *cluster.Gang) time.Time {
	if gang.Placement == nil || gang.Placement.Progress == nil || gang.LostItsHolds() {
		return time.Time{}
	}
	return gang.Placement.Progress.At.Add(progressPatience)
}

// HoldsNoPromises reports whether the promised members go without room, because the gang stands still.
func (p *Plan) HoldsNoPromises() bool { return p.stalled }

// Resumes reports whether the gang has lost its holds in that way, has moved on, and has yet to get their room back.
func (p *Plan) Resumes() bool { return p.gang.LostItsHolds() && !p.stalled && !p.KeepsRoom() }

// nextProgress is what to record beside some holds.
func (p *Plan) nextProgress(holds []events.Hold) *events.Progress {
	gang, last := p.gang, p.record.Progress
	promised := slices.ContainsFunc(holds, func(hold events.Hold) bool { return hold.LostAt.IsZero() })
	switch {
	case !gang.Admitted():
		return nil
	case promised && (last == nil || (last.Stalled && !p.stalled)):
		return &events.Progress{At: p.now, Most: progressOf(gang)}
	case promised:
		return last
	case last != nil && last.Stalled && gang.Tally.PlacedOrAssigned() > 0 && (len(gang.Promised()) > 0 || !gang.Lacking(cluster.Tally.PlacedOrAssigned).Met()):
		return last
	}
	return nil
}
