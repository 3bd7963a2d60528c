package members

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// WhyUnpreviewed keeps a gang from starting until it is known what admission makes of its promised members. The shell
// always reports something within seconds. A gang that has or reserves room does not wait, since it would lose that.
func WhyUnpreviewed(gang *cluster.Gang, settings events.Settings) *events.Reason {
	if !settings.DryRuns || gang.Tally[cluster.Bound]+gang.Tally[cluster.Assigned]+len(gang.Holds()) > 0 || gang.Reservation != nil {
		return nil
	}
	if template := gang.Unpreviewed(); template != nil {
		return &events.Reason{Cause: events.DryRunPending, Name: template.Role}
	}
	return nil
}
