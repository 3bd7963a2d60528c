package trial

import (
	"cmp"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// replacedBy returns the events that undo one, to be folded last first. That is
// all it takes, since the state is just the latest event about each thing.
func (c *Cluster) replacedBy(event events.Event) []events.Event {
	switch event := event.(type) {
	case events.Fact:
		if old := c.Fact(event.Identity().UID); old != nil {
			return []events.Event{old}
		}
		return []events.Event{&events.Gone{UID: event.Identity().UID}}
	case *events.Gone:
		old := c.Fact(event.UID)
		if group, isGroup := old.(*events.PodGroup); isGroup {
			return append(c.decisionsOn(group.Object), old)
		} else if old != nil {
			return []events.Event{old}
		}
	case *events.Phase:
		return c.decisionsOn(event.Group)
	case *events.Wait:
		return c.decisionsOn(event.Group)
	case *events.Reservation:
		return c.decisionsOn(event.Group)
	case *events.Restraint:
		return c.decisionsOn(event.Group)
	case *events.Warning:
		return c.decisionsOn(event.Group)
	case *events.Placement:
		gang := cmp.Or(c.Gangs[event.Group.Key()], &cluster.Gang{})
		return []events.Event{cmp.Or(gang.Placement, &events.Placement{Group: event.Group})}
	case *events.Move:
		if gang := c.Gangs[event.Group.Key()]; gang != nil {
			return []events.Event{&events.Move{Group: event.Group, Queue: gang.Queue()}}
		}
	case *events.Overdraft:
		return []events.Event{cmp.Or(c.Overdrafts[event.Queue], &events.Overdraft{Queue: event.Queue})}
	case *events.Suspicion:
		if node := c.ExistingNode(event.Node.Name); node != nil {
			return []events.Event{cmp.Or(node.Record, &events.Suspicion{Node: event.Node})}
		}
	case *events.Ration:
		if job := c.Jobs[event.Job.UID]; job != nil {
			return []events.Event{cmp.Or(job.Ration, &events.Ration{Job: event.Job})}
		}
	case *events.Release:
		if launcher, exists := c.Fact(event.Launcher.UID).(*events.Launcher); exists && c.Jobs[launcher.MPIJob].Release != nil {
			return []events.Event{c.Jobs[launcher.MPIJob].Release}
		}
	}
	return nil
}

// decisionsOn returns those that end with a PodGroup. One that has no phase yet was made in the trial, and goes with it.
func (c *Cluster) decisionsOn(group events.Object) []events.Event {
	gang := c.Gangs[group.Key()]
	if gang == nil || gang.Phase == nil {
		return nil
	}
	return []events.Event{
		gang.Phase, cmp.Or(gang.Wait, &events.Wait{Group: group}), cmp.Or(gang.Warning, &events.Warning{Group: group}),
		cmp.Or(gang.Reservation, &events.Reservation{Group: group}), cmp.Or(gang.Restraint, &events.Restraint{Group: group}),
		cmp.Or(gang.Preview, &events.Preview{Group: group}),
	}
}
