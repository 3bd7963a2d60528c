package allocator

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/reservations"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// followProgress ends the holds of a gang that stands still, or notes that they are to end as soon as another gang wants their room.
func (a *allocator) followProgress(t *turn) {
	delete(a.stalled, t.gang)
	unwanted := t.plan.FollowProgress(func() bool {
		for e := range a.queue.All() {
			if a.wantsHeldRoom(e, t.gang) {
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
func (a *allocator) wakeStalled(e *entry) {
	var woken cluster.Set[*cluster.Gang]
	for holder := range a.stalled {
		if a.wantsHeldRoom(e, holder) {
			woken.Add(holder)
		}
	}
	a.queue.Requeue(woken)
}

// wantsHeldRoom reports whether a waiting gang lacks quota, or something on a node, of which another holds some.
func (a *allocator) wantsHeldRoom(e *entry, holder *cluster.Gang) bool {
	lack := e.Note.lack
	if lack == nil || e.Gang == holder {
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
