package announced

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// patience is how long after its last bind a job may be taken to want pods that it has yet to create. Spark may never ask for them all.
const patience = 15 * time.Minute

// newcomer is a group that wants to start. It lacks all that it has yet to be given, of which later is for announced pods.
type newcomer struct {
	*cluster.Gang
	lacks, later events.Resources
}

// rival is a started group whose announced pods need some of what a newcomer's do.
type rival struct {
	*cluster.Gang
	node      string
	remainder events.Resources
	// stalled is set if its pods are no longer expected, and stallsAt is when that will be, or zero.
	// A newcomer need not leave room for such pods, but must itself fit whole, so that first pods still cannot pile up.
	stalled  bool
	stallsAt time.Time
}

// rivalsOf returns them in order of arrival.
func (g *Gate) rivalsOf(n newcomer) (rivals []rival) {
	for other, node := range g.started {
		theirs := g.of(other)
		if other == n.Gang || !slices.ContainsFunc(theirs, func(a events.Amount) bool { return n.later.Get(a.Name) > 0 }) || g.outranks(n, other) {
			continue
		}
		r := rival{Gang: other, node: node, remainder: theirs, stallsAt: stallsAt(other)}
		if r.stalled = !r.stallsAt.IsZero() && !g.state.Now.Before(r.stallsAt); r.stalled {
			r.stallsAt = time.Time{}
		}
		rivals = append(rivals, r)
	}
	slices.SortFunc(rivals, func(a, b rival) int { return cluster.ByArrival(a.Gang, b.Gang) })
	return rivals
}

// stallsAt is zero for a group that has pods waiting, and for a service, whose leader may load its model for long.
func stallsAt(gang *cluster.Gang) (at time.Time) {
	if gang.Tally.Unbound() > 0 || len(gang.Lasting) > 0 {
		return at
	}
	for _, pod := range gang.Pods {
		if due := pod.Since.Add(patience); pod.Stage == cluster.Bound && due.After(at) {
			at = due
		}
	}
	return at
}

// outranks reports whether a newcomer need not wait for another group: it may preempt that, or asks only for what its own queue is guaranteed.
func (g *Gate) outranks(n newcomer, other *cluster.Gang) bool {
	if n.Group.Queue == other.Group.Queue {
		return g.evict && g.state.Priority(n.Gang) > g.state.Priority(other) && !g.state.NeverPreempts(n.Gang) && !other.Group.Protected
	}
	queue := g.state.Queues[n.Group.Queue]
	asked := slices.DeleteFunc(slices.Clone(queue.Guarantee), func(a events.Amount) bool { return n.later.Get(a.Name) == 0 })
	return len(asked) > 0 && !slices.ContainsFunc(asked, func(a events.Amount) bool {
		return queue.Total.Used.Get(a.Name)+n.Group.MinResources.Get(a.Name) > a.Value
	})
}

// contested sums what a newcomer and its rivals ask for, in the resources that both need.
func contested(n newcomer, rivals []rival) events.Resources {
	all, theirs := n.lacks, events.Resources{}
	for _, r := range rivals {
		if theirs = theirs.Plus(r.remainder, 1); !r.stalled {
			all = all.Plus(r.remainder, 1)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(a events.Amount) bool { return n.later.Get(a.Name) == 0 || theirs.Get(a.Name) == 0 })
}

func (n newcomer) waitsFor(rivals []rival) *events.Reason {
	return &events.Reason{Cause: events.OthersAnnounced, Name: rivals[0].Key.String(), Asks: n.later}
}

// whyNotOnNodes takes the rules of the first pod for those of the later ones, which are not known.
// Where its nodes could never hold them, as with drivers in a pool of their own, they may go anywhere.
func (g *Gate) whyNotOnNodes(n newcomer, rivals []rival, first *events.Needs) *events.Reason {
	groups := g.state.NodeGroupsOf(n.Group.Queue)
	probe := g.snapshot.Nodes().NewProbe(first, groups)
	if !probe.CouldHold(n.later) {
		probe = g.snapshot.Nodes().NewProbe(&events.Needs{Rules: events.NodeRules{Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}}}, groups)
	}
	rivals = slices.DeleteFunc(slices.Clone(rivals), func(r rival) bool { return !probe.Allows(r.node) })
	if len(rivals) == 0 || probe.HasFree(contested(n, rivals)) || !probe.CouldHold(n.later) {
		return nil
	}
	// Nobody waits for a service to end, nor for pods that would fit only then.
	var transient events.Resources
	for name, node := range g.state.Nodes {
		if node.Node != nil && probe.Allows(name) {
			transient = transient.Plus(node.Allocatable, 1).Plus(node.Lasting, -1)
		}
	}
	for i := range rivals {
		r := &rivals[i]
		r.stalled = r.stalled || !transient.Plus(r.Used, -1).Plus(r.Lasting, 1).Covers(r.remainder)
	}
	if probe.HasFree(contested(n, rivals)) {
		return nil
	}
	return n.waitsFor(rivals)
}

// whyNotInQuota looks at the capabilities, and at the guarantees and node-group limits that cover every node of the first pod.
func (g *Gate) whyNotInQuota(n newcomer, rivals []rival, first *events.Needs) *events.Reason {
	// How the announced amounts divide into pods is not known, so no node is ruled out by its size.
	later := &events.Template{Needs: events.Needs{Requests: slices.Clone(n.later), Rules: first.Rules}}
	for i := range later.Needs.Requests {
		later.Needs.Requests[i].Value = 1
	}
	ceilings, _ := g.snapshot.Ceilings(n.Gang, &placement.Problem{
		Members: []placement.Member{{Template: later, Shape: cluster.ShapeOf(&later.Needs)}}, Groups: g.state.NodeGroupsOf(n.Group.Queue),
	})
	for _, ceiling := range ceilings {
		under := g.rivalsUnder(ceiling, rivals)
		if ceiling.Partial || len(under) == 0 || contested(n, under).Get(ceiling.Resource) <= ceiling.Left {
			continue
		}
		why := n.waitsFor(under)
		if ceiling.Kind == quota.Capability {
			why.Detail, why.Limit = ceiling.Queue, events.Resources{{Name: ceiling.Resource, Value: ceiling.Capability}}
		}
		return why
	}
	return nil
}

// rivalsUnder returns those whose announced pods a ceiling would count. One that it could never allow whole is stalled.
func (g *Gate) rivalsUnder(ceiling quota.Ceiling, rivals []rival) (under []rival) {
	limits := g.snapshot.Limits()
	for _, r := range rivals {
		if ceiling.Kind == quota.Capability {
			if slices.Contains(slices.Collect(g.state.Lineage(r.Group.Queue)), g.state.Queues[ceiling.Queue]) {
				under = append(under, r)
			}
		} else if limits.Counts(ceiling, r.Gang, r.Group.Queue, r.node) {
			r.stalled = r.stalled || r.remainder.Plus(r.Used, 1).Plus(r.Lasting, -1).Get(ceiling.Resource) > limits.Ever(ceiling.Limit)
			under = append(under, r)
		}
	}
	return under
}
