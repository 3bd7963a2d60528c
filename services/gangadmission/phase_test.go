package gangadmission

import (
	"testing"
	"time"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// In each case the PodGroup's minMember is 2, and every bound pod runs.
func TestPhaseOf(t *testing.T) {
	const (
		pending, inqueue, running = scheduling.PodGroupPending, scheduling.PodGroupInqueue, scheduling.PodGroupRunning
		unknown, completed        = scheduling.PodGroupUnknown, scheduling.PodGroupCompleted
	)
	faulty := func(g *cluster.Gang) { g.Group.Fault = "is odd" }
	holding := func(lostAt time.Time) func(*cluster.Gang) {
		return func(g *cluster.Gang) {
			g.Placement = &events.Placement{Holds: []events.Hold{{Count: 1, LostAt: lostAt}}}
		}
	}
	for name, test := range map[string]struct {
		was  scheduling.PodGroupPhase
		pods cluster.Tally
		edit func(*cluster.Gang)
		want scheduling.PodGroupPhase
	}{
		"a new group has to be admitted":               {pods: cluster.Tally{cluster.Waiting: 2}, want: pending},
		"an admitted group stays admitted":             {was: inqueue, want: inqueue},
		"the status stands in for a lost log":          {edit: func(g *cluster.Gang) { g.Group.Status.Phase = inqueue }, want: inqueue},
		"binds in flight count as admission":           {pods: cluster.Tally{cluster.Assigned: 2}, want: inqueue},
		"a bound minimum runs":                         {was: inqueue, pods: cluster.Tally{cluster.Bound: 2, cluster.Waiting: 1}, want: running},
		"a member that succeeded still counts":         {was: running, pods: cluster.Tally{cluster.Bound: 1, cluster.Succeeded: 1}, want: running},
		"a member that failed breaks the gang":         {was: running, pods: cluster.Tally{cluster.Bound: 1, cluster.Failed: 1}, want: unknown},
		"a new member with held room does not":         {was: inqueue, pods: cluster.Tally{cluster.Bound: 1, cluster.Waiting: 1}, edit: holding(time.Time{}), want: inqueue},
		"a replacement with held room does":            {was: inqueue, pods: cluster.Tally{cluster.Bound: 1, cluster.Waiting: 1}, edit: holding(time.Unix(1, 0)), want: unknown},
		"a gang that lost every pod is admitted anew":  {was: running, pods: cluster.Tally{cluster.Waiting: 2}, want: pending},
		"a group completes however its pods end":       {was: running, pods: cluster.Tally{cluster.Succeeded: 1, cluster.Failed: 1}, want: completed},
		"Completed outlasts the pods":                  {was: completed, want: completed},
		"a new pod ends Completed":                     {was: completed, pods: cluster.Tally{cluster.Waiting: 1}, want: pending},
		"a faulty group loses its admission":           {was: inqueue, edit: faulty, want: pending},
		"a fault does not disturb a group that runs":   {was: running, pods: cluster.Tally{cluster.Bound: 2}, edit: faulty, want: running},
		"a fault does not reopen a group that is over": {was: completed, edit: faulty, want: completed},
		"pods without a PodGroup have no phase":        {pods: cluster.Tally{cluster.Bound: 2}, edit: func(g *cluster.Gang) { g.Group = nil }},
	} {
		t.Run(name, func(t *testing.T) {
			gang := &cluster.Gang{
				Group: &events.PodGroup{MinMember: 2}, Tally: test.pods, Roles: map[string]cluster.Tally{"": test.pods}, Running: test.pods[cluster.Bound],
			}
			if test.was != "" {
				gang.Phase = &events.Phase{Phase: test.was}
			}
			if test.edit != nil {
				test.edit(gang)
			}
			if got := phaseOf(gang); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
