package cluster

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster-scheduler/muster/events"
)

// All that a gang has is charged to one queue. While it has any room, only a Move changes which: the cores see
// its PodGroup with that queue, whichever it names. Tenants can edit all that Kubernetes has of this, so the
// fold amends each fact of a bound member to the charge that it knows, and a snapshot has the amended facts.

// Queue names the queue that the gang's pods and holds are charged to. It is empty if there is none.
// A gang may have one though it has no PodGroup.
func (g *Gang) Queue() string { return g.queue }

// Queue names the queue that the pod is charged to while it takes room. It is empty for a pod of no gang.
func (p *Pod) Queue() string {
	if p.Gang == nil {
		return ""
	}
	return p.Gang.queue
}

// Destination returns the queue that the gang's PodGroup names, if the gang is still charged to another.
func (g *Gang) Destination() string {
	if group := g.Declared(); group != nil && group.Queue != g.queue {
		return group.Queue
	}
	return ""
}

// Object is the gang's PodGroup. It has no UID if there is none.
func (g *Gang) Object() events.Object {
	if g.Group == nil {
		return events.Object{Namespace: g.Key.Namespace, Name: g.Key.Name}
	}
	return g.Group.Object
}

// Protection is what a member has now. That of a PodGroup outlasts it.
func (p *Pod) Protection() events.Protection {
	ofGroup := p.Charge.Protected
	if p.Gang.Group != nil {
		ofGroup = p.Gang.Group.Protected
	}
	return events.Protection{Protected: p.Protected || ofGroup, Cooldown: p.Cooldown}
}

// ProtectionFromGuarantees leaves out what a bound member has gained since it was placed, when it may have been lent a guarantee.
func (p *Pod) ProtectionFromGuarantees() events.Protection {
	if p.Node == "" {
		return p.Assignment.Protection
	}
	return p.Protection().Within(p.Charge.Protection)
}

// ChargeAtBind returns the record for the Binding of a pod that has an Assignment.
func (p *Pod) ChargeAtBind() events.Charge {
	return events.Charge{Queue: p.Gang.queue, Group: p.Group, Protection: p.Assignment.Protection}
}

// withProtections completes the placement of an earlier version, which names no Queue and does not say what protected its members.
func (g *Gang) withProtections(plan *events.Placement) *events.Placement {
	if plan.Queue != "" || len(plan.Members) == 0 {
		return plan
	}
	completed := *plan
	completed.Members = slices.Clone(plan.Members)
	for i, member := range plan.Members {
		if pod := g.Pods[member.Pod]; pod != nil {
			completed.Members[i].Protection = pod.Protection()
		}
	}
	return &completed
}

// keepCharge returns the fact of a bound member with the best knowledge of its charge: the log's, or else the pod's own record.
func (s *State) keepCharge(fact *events.Pod) *events.Pod {
	if fact.Node == "" || fact.Group == "" {
		return fact
	}
	charge := fact.Charge
	switch old := s.Pods[fact.UID]; {
	case old == nil || old.Gang == nil:
	case old.Charge.Queue != "":
		charge = old.Charge
	case old.Stage == Assigned && old.Gang.queue != "":
		charge = old.ChargeAtBind()
	}
	if charge.Queue == "" || (charge == fact.Charge && charge.Group == fact.Group) {
		return fact
	}
	kept := *fact
	kept.Charge, kept.Unrecorded = charge, fact.Unrecorded || charge != fact.Charge
	if kept.Group != charge.Group {
		kept.Group, kept.Automatic = charge.Group, nil
	}
	return &kept
}

func (s *State) setMove(decision *events.Move) {
	if gang := s.Gangs[decision.Group.Key()]; gang != nil {
		s.changes.Gangs.Add(gang)
		s.chargeRoom(gang, decision.Queue)
	}
}

// settleCharge gives a gang its queue, and its PodGroup that queue.
func (s *State) settleCharge(gang *Gang) {
	s.chargeRoom(gang, s.queueFor(gang))
	if gang.Group == nil {
		return
	}
	if gang.Group.Queue != gang.queue {
		group := *gang.Group
		group.Queue = gang.queue
		gang.amend(&group)
	}
	if gang.listedIn != gang.queue {
		s.enqueue(gang, -1)
		s.enqueue(gang, +1)
		s.changes.Turnover = true
		s.changes.Retold.Add(gang)
	}
}

func (s *State) queueFor(gang *Gang) (named string) {
	if gang.queue != "" && gang.charges[gang.queue] > 0 {
		return gang.queue
	}
	if plan := gang.Placement; plan != nil && plan.Queue != "" && len(gang.Used) > 0 {
		return plan.Queue
	}
	if gang.Group != nil {
		named = gang.Group.Queue
	} else if q := s.QuarantineOf(gang); q != nil {
		named = s.facts[q.Object.UID].(*events.PodGroup).Queue
	}
	if len(gang.charges) == 0 {
		return named
	}
	// Records differ if the log was lost while those of a move were being written. It is then made again.
	others := Where(maps.Keys(gang.charges), func(queue string) bool { return queue != "" && queue != named })
	if len(others) > 0 {
		return slices.Min(others)
	}
	return named
}

// chargeRoom makes the gang's bound members and its placement say one queue. A member with no record,
// as one that another scheduler or version has bound, is taken to have been placed as it is now.
func (s *State) chargeRoom(gang *Gang, queue string) {
	if gang.queue = queue; queue == "" {
		return
	}
	if plan := gang.Placement; plan != nil && plan.Queue != queue && len(gang.Used) > 0 {
		moved := *plan
		moved.Queue, gang.Placement = queue, &moved
	}
	if len(gang.charges) == 0 || (len(gang.charges) == 1 && gang.charges[queue] > 0) {
		return
	}
	for _, pod := range gang.Pods {
		if !pod.isCharged() || pod.Charge.Queue == queue {
			continue
		}
		fact := *pod.Pod
		fact.Charge, fact.Unrecorded = cmp.Or(fact.Charge, events.Charge{Group: fact.Group, Protection: pod.Protection()}), true
		fact.Charge.Queue = queue
		gang.charges.Add(pod.Charge.Queue, -1)
		gang.charges.Add(queue, +1)
		s.setMember(pod.Pod, &fact)
		pod.Pod, s.facts[fact.UID] = &fact, &fact
		s.changes.Pods.Add(pod)
	}
}

func (p *Pod) isCharged() bool { return p.Node != "" && p.Location() != "" }
