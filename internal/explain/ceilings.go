package explain

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/services/allocator/limits"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
	"github.com/muster-scheduler/muster/shared/reason"
)

// ceilingHolders lists who takes what a gang lacks beside other queues' guarantees, or of its limit for a node group. The largest come first.
func ceilingHolders(c *trial.Cluster, gang *cluster.Gang, why *events.Reason) (holders []Blocker) {
	book, name := bookOf(c), why.Asks[0].Name
	var reserved int64
	keeper := ref.Find(c.State, why.Detail)
	if keeper != nil && keeper.Reservation != nil {
		reserved = keeper.Reservation.Amounts.Get(name)
	}
	ceilings := slices.DeleteFunc(book.In(gang, cmp.Or(gang.Destination(), gang.Queue())), func(ceiling quota.Ceiling) bool {
		if why.NodeGroup != "" {
			return ceiling.Resource != name || ceiling.Kind != quota.NodeGroup || (why.Need == 0 && ceiling.Scope != why.NodeGroup)
		}
		return ceiling.Resource != name || ceiling.Kind != quota.GuaranteesOnNodes || ceiling.Left-reserved >= why.Asks[0].Value
	})
	for _, other := range c.Gangs {
		var used int64
		for _, pod := range other.Pods {
			if pod.Location() != "" && slices.ContainsFunc(ceilings, func(ceiling quota.Ceiling) bool { return book.Counts(ceiling, other, pod.Queue(), pod.Location()) }) {
				used += pod.Needs.Requests.Get(name)
			}
		}
		if used > 0 && other != gang {
			holders = append(holders, blocker(other, uses, events.Amount{Name: name, Value: used}))
		} else if other == keeper {
			holders = append(holders, blocker(other, hasReserved, events.Amount{Name: name, Value: reserved}))
		}
	}
	slices.SortFunc(holders, largestFirst)
	return holders
}

// addNodesBeside adds nodes for a gang that guarantees keep out.
func (s *search) addNodesBeside(why *events.Reason) remedy {
	pods := podsOf(s.gang(), func(pod *cluster.Pod) bool { return isUnbound(pod) && pod.Needs.Requests.Get(why.Asks[0].Name) > 0 })
	if len(pods) == 0 {
		return remedy{}
	}
	return s.addNodes(surveyOf(s.Cluster, s.gang(), &events.Reason{Need: 1}, &pods[0].Template))
}

// unitOf is the largest amount of a resource that divides all of a gang's requests, or 0 if it has none.
func unitOf(gang *cluster.Gang, name corev1.ResourceName) int64 {
	unit := gcd(asks(gang, name), gang.Group.MinResources.Get(name))
	for _, pod := range gang.Pods {
		unit = gcd(unit, pod.Needs.Requests.Get(name))
	}
	return unit
}

// lowerGuarantee is for the first of the queues that a reason names.
func (s *search) lowerGuarantee(why *events.Reason) remedy {
	name := why.Asks[0].Name
	unit := unitOf(s.gang(), name)
	if len(why.Owners) == 0 || s.ExistingQueue(why.Owners[0]) == nil || unit == 0 {
		return remedy{}
	}
	owner := why.Owners[0]
	now := s.Queues[owner].Guarantee.Get(name)
	return remedy{first: 1, most: int((now + unit - 1) / unit), sized: func(size int) Change {
		lowered := events.Resources{{Name: name, Value: max(0, now-int64(size)*unit)}}
		return Change{
			Text:     fmt.Sprintf("lower the guarantee of queue %s to %s", owner, reason.Amounts(lowered)),
			Commands: [][]string{patch(queues, "", owner, fmt.Sprintf(`{"spec":{"guarantee":{"resource":%s}}}`, events.JSON(lowered.List())))},
			apply: func() {
				s.editQueue(owner, func(queue *events.Queue) { queue.Guarantee = replaced(queue.Guarantee, lowered[0]) })
			},
		}
	}}
}

// allowEviction lets a gang that its PodGroup protects borrow a guarantee.
func (s *search) allowEviction(why *events.Reason) remedy {
	if !s.Settings.Evict || len(why.Owners) == 0 || !s.gang().Group.Protected {
		return remedy{}
	}
	return single(s.patchGroup("let it be evicted", fmt.Sprintf(`{"metadata":{"annotations":{%q:"true"}}}`, scheduling.PodPreemptable),
		func(group *events.PodGroup) { group.Protected = false }))
}

// underCeilings lists the remedies for the nodes that a guarantee, or a limit for a node group, keeps a member from.
func (s *search) underCeilings(why *events.Reason) (remedies []remedy) {
	if !slices.ContainsFunc(why.Obstacles, isCeiling) {
		return nil
	}
	book := bookOf(s.Cluster)
	for _, ceiling := range book.Of(s.gang()) {
		if asked := why.Asks.Get(ceiling.Resource); asked > 0 && ceiling.Left < asked*int64(why.Need) {
			over := ceiling.Exceeded(asked)
			if over.Owners = book.Owners(ceiling.Limit); ceiling.Kind == quota.NodeGroup {
				remedies = append(remedies, s.raiseNodeGroupLimit(over))
			} else {
				remedies = append(remedies, s.allowEviction(over), s.lowerGuarantee(over))
			}
		}
	}
	return remedies
}

func isCeiling(o events.Obstacle) bool {
	return o.Constraint == events.KeptForGuarantee || o.Constraint == events.NodeGroupFull
}

func bookOf(c *trial.Cluster) *limits.Book {
	book := limits.New(c.State)
	book.SetEviction(c.Settings.Evict)
	book.Observe(c.Everything())
	book.Refresh()
	return book
}

func (s *search) raiseNodeGroupLimit(why *events.Reason) remedy {
	queue, limit := s.ExistingQueue(why.Name), why.Limit[0]
	unit := unitOf(s.gang(), limit.Name)
	if queue == nil || unit == 0 {
		return remedy{}
	}
	all := queue.Used.Get(limit.Name) + queue.Asked.Get(limit.Name) + asks(s.gang(), limit.Name) + brought(s.gang(), limit.Name)
	return remedy{first: 1, most: int(all / unit), sized: func(size int) Change {
		raised := events.Amount{Name: limit.Name, Value: (limit.Value/unit + int64(size)) * unit}
		raise := func(queue *events.Queue) {
			queue.NodeGroupLimits = slices.Clone(queue.NodeGroupLimits)
			for i, l := range queue.NodeGroupLimits {
				if l.Group == why.NodeGroup {
					queue.NodeGroupLimits[i].Amounts = replaced(l.Amounts, raised)
				}
			}
		}
		edited, lists := *queue.Queue, map[string]corev1.ResourceList{}
		raise(&edited)
		for _, l := range edited.NodeGroupLimits {
			lists[l.Group] = l.Amounts.List()
		}
		annotations := map[string]string{events.NodeGroupLimitsAnnotation: string(events.JSON(lists))}
		return Change{
			Text:     fmt.Sprintf("raise the limit of queue %s for node group %s to %s", why.Name, why.NodeGroup, reason.Amounts(events.Resources{raised})),
			Commands: [][]string{patch(queues, "", why.Name, fmt.Sprintf(`{"metadata":{"annotations":%s}}`, events.JSON(annotations)))},
			apply:    func() { s.editQueue(why.Name, raise) },
		}
	}}
}

// replaced returns a copy with another amount of one of the resources.
func replaced(amounts events.Resources, by events.Amount) events.Resources {
	amounts = slices.Clone(amounts)
	if at := slices.IndexFunc(amounts, func(a events.Amount) bool { return a.Name == by.Name }); at >= 0 {
		amounts[at] = by
	}
	return amounts
}
