package allocator

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// followProgress ends the holds of a gang that stands still, or notes that they are to end as soon as another gang wants their room.
func (a *allocator) followProgress(t *turn) {
	delete(a.stalled, t.gang)
	unwanted := t.plan.FollowProgress(func() bool {
		for e := range a.queue.All() {
			if e.Gang != t.gang && a.wantsHeldRoom(e.Note.lack, t.gang) {
				return true
			}
		}
		return false
	})
	if unwanted {
		a.stalled.Add(t.gang)
	}
}

// wakeStalled gives a turn to those of such gangs whose room one lacks.
func (a *allocator) wakeStalled(e *entry) { a.queue.Requeue(a.stalledInTheWay(e.Gang, e.Note.lack)) }

func (a *allocator) stalledInTheWay(gang *cluster.Gang, lack *reservations.Lack) (holders cluster.Set[*cluster.Gang]) {
	for holder := range a.stalled {
		if holder != gang && a.wantsHeldRoom(lack, holder) {
			holders.Add(holder)
		}
	}
	return holders
}

// awaitsStalled reports whether the end of a failed turn will end some holds. The gang may then need no victims, or fewer.
func (a *allocator) awaitsStalled(t *turn) bool {
	if len(a.stalled) == 0 || a.reservations.Of(t.gang).IsPreemptor() {
		return false
	}
	lack := t.failed.lack(func(want placement.Want) *reservations.Gauge {
		return &reservations.Gauge{Probe: a.snapshot.Nodes().NewProbe(&want.Needs, t.failed.problem.Groups)}
	})
	return len(a.stalledInTheWay(t.gang, lack)) > 0
}

// wantsHeldRoom reports whether a lack, which may be nil, is of quota or of something on a node of which a gang holds some.
func (a *allocator) wantsHeldRoom(lack *reservations.Lack, holder *cluster.Gang) bool {
	if lack == nil {
		return false
	}
	a.reservations.Show(reservations.View{})
	return slices.ContainsFunc(holder.Holds(), func(hold events.Hold) bool {
		isHeld := func(short events.Amount) bool { return hold.Needs.Requests.Get(short.Name) > 0 }
		for queue := range a.state.Lineage(holder.Queue()) {
			if queue.Name == lack.Limit.Queue && isHeld(events.Amount{Name: lack.Limit.Resource}) {
				return true
			}
		}
		return slices.ContainsFunc(lack.Gauges, func(g *reservations.Gauge) bool {
			return slices.ContainsFunc(hold.Nodes, func(node string) bool {
				return g.Suits(node) && slices.ContainsFunc(g.Shortfall(nil, node, g.Room(node)+1), isHeld)
			})
		})
	})
}

// namesFormerHolder reports whether a reason names a gang that holds no room any more.
func (a *allocator) namesFormerHolder(why *events.Reason) bool {
	holdsNone := func(holder string) bool {
		namespace, name, named := strings.Cut(holder, "/")
		return named && len(a.snapshot.HeldFor(a.state.Gangs[types.NamespacedName{Namespace: namespace, Name: name}])) == 0
	}
	return holdsNone(why.Holder) || slices.ContainsFunc(why.Obstacles, func(o events.Obstacle) bool { return o.Constraint == events.Held && holdsNone(o.Name) })
}

// markOwnHolds keeps a gang from being named as its own obstacle. The solver cannot, since like gangs share its failures.
func markOwnHolds(obstacles []events.Obstacle, gang *cluster.Gang) []events.Obstacle {
	at := slices.IndexFunc(obstacles, func(o events.Obstacle) bool { return o.Constraint == events.Held && o.Name == gang.Key.String() })
	if at >= 0 {
		obstacles = slices.Clone(obstacles)
		obstacles[at].Constraint, obstacles[at].Name = events.HeldForItself, ""
	}
	return obstacles
}
