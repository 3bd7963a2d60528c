package cluster

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

// Repair is nil unless a fault of a node has hit the gang.
func (g *Gang) Repair() *events.Repair {
	if g.Placement == nil {
		return nil
	}
	return g.Placement.Repair
}

// RunByMuster reports whether job-controller runs the gang's job.
func (g *Gang) RunByMuster() bool { return g.Job != nil && g.Job.Run != nil }

// Halted reports whether the gang's job is suspended or over, and so replaces no pods.
func (g *Gang) Halted() bool {
	if set := g.JobSet(); set != nil && (set.Suspended || set.Ended) {
		return true
	}
	return (g.MPI() != nil && !g.MPI().Active) || (g.RunByMuster() && !g.Job.Run.Active()) || (g.Job != nil && g.Job.Job != nil && g.Job.Suspended)
}

// Restarts reports whether the gang's job is to go on, and has only pods that are being deleted. The cause may
// be a dead node that Kubernetes has yet to miss. If so, the pod on that node stays until it does.
func (g *Gang) Restarts() bool {
	if g.Tally[Leaving] == 0 || g.Tally[Bound]+g.Tally[Assigned]+g.Tally.Unbound() > 0 || g.Phase == nil || g.Halted() {
		return false
	}
	return g.RunByMuster() || g.JobSet() != nil
}

// supersede charges the gang for all its pods but those that a repair, which may be nil, says are superseded.
func (s *State) supersede(gang *Gang, repair *events.Repair) {
	previous := gang.superseded
	gang.superseded = nil
	for i := 0; repair != nil && i < len(repair.Casualties); i++ {
		if repair.Casualties[i].Superseded {
			gang.superseded.Add(repair.Casualties[i].Pod)
		}
	}
	for _, touched := range []Set[types.UID]{previous, gang.superseded} {
		for uid := range touched {
			if pod := gang.Pods[uid]; pod != nil && pod.Superseded != gang.superseded.Has(uid) {
				before := pod.room()
				pod.Superseded = !pod.Superseded
				s.move(before, pod.room())
				s.changes.Pods.Add(pod)
			}
		}
	}
}
