package shadow

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/screen"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/reason"
)

// record is what is remembered of a gang that is being compared.
type record struct {
	// starting is set from the other scheduler's first bind until it has bound the minimum.
	starting bool
	// planned holds Muster's nodes at that first bind, if it had any.
	planned cluster.Set[string]
	// ahead is the way in which Muster is ahead of the other scheduler, and told is the last that was reported.
	ahead, told Kind
}

func (s *Shadow) record(gang *cluster.Gang) *record {
	if s.records[gang] == nil {
		s.records[gang] = &record{}
	}
	return s.records[gang]
}

// noteBind takes Muster's last word on a gang whose first pod the other scheduler has just bound.
func (s *Shadow) noteBind(gang *cluster.Gang) {
	r := s.record(gang)
	if r.starting || gang.Tally.Placed() > 0 {
		return
	}
	r.starting, r.planned = true, nodesOf(gang, cluster.Assigned)
	switch why := s.state.Why(gang); {
	case len(r.planned) > 0:
	case why == nil || why.Cause == events.TooFewPods || why.Cause == events.GroupMissing:
		s.Summary.Missed++ // the watches are behind the other scheduler's
	default:
		s.differ(WouldWait, gang, "Volcano has started it. Muster would not have: "+reason.Message(why))
	}
}

// follow looks at a gang that has changed.
func (s *Shadow) follow(gang *cluster.Gang) {
	if gang.Group == nil {
		delete(s.records, gang)
		s.overdue.Clear(gang)
		return
	}
	r := s.record(gang)
	if r.starting && (gang.Started() || gang.Tally.Unbound() == 0) {
		s.compareNodes(gang, r.planned)
		*r = record{}
	}
	if ahead := aheadBy(gang); ahead != r.ahead || ahead == "" {
		s.overdue.Clear(gang)
		r.ahead = ahead
	}
	if r.ahead != "" {
		s.overdue.Set(gang, s.now.Add(s.patience))
	}
}

func aheadBy(gang *cluster.Gang) Kind {
	phase := gang.Group.Status.Phase
	switch {
	case gang.Tally[cluster.Assigned] > 0:
		return WouldBind
	case gang.Admitted() && len(gang.Pods) == 0 && !isAutomatic(gang.Group) && (phase == "" || phase == scheduling.PodGroupPending):
		return WouldAdmit
	}
	return ""
}

func (s *Shadow) compareNodes(gang *cluster.Gang, planned cluster.Set[string]) {
	actual := nodesOf(gang, cluster.Bound)
	if len(planned) == 0 || len(actual) == 0 {
		return
	}
	// While spare members are yet to be bound, some of the planned nodes may rightly be unused.
	same := len(actual) == len(planned) || gang.Tally.Unbound() > 0
	for node := range actual {
		same = same && planned.Has(node)
	}
	if same {
		s.Summary.Same++
	} else {
		s.differ(OtherNodes, gang, fmt.Sprintf("Volcano has started it on %s. Muster would have used %s.", listNodes(actual), listNodes(planned)))
	}
}

// reportOverdue reports a decision that the other scheduler has not followed, if it still stands.
func (s *Shadow) reportOverdue(gang *cluster.Gang) {
	// Nobody carries a placement out, so its room may have gone to others since. It is withdrawn and made again.
	var withdrawal []events.Event
	if gang.Placement != nil {
		withdrawal = append(withdrawal, &events.Placement{Group: gang.Placement.Group})
	}
	s.fold(withdrawal...)
	r := s.record(gang)
	if r.ahead == "" || r.ahead == r.told {
		return
	}
	text := fmt.Sprintf("Muster would have admitted it %s ago, and Volcano has not.", s.patience)
	r.told = r.ahead
	if r.ahead == WouldBind {
		text = fmt.Sprintf("Muster would have bound %d of its pods %s ago, on %s, and Volcano has not.",
			gang.Tally[cluster.Assigned], s.patience, listNodes(nodesOf(gang, cluster.Assigned)))
	}
	for _, condition := range gang.Group.Status.Conditions {
		if condition.Type == scheduling.PodGroupUnschedulableType && condition.Status == corev1.ConditionTrue {
			text += fmt.Sprintf(" It says %q.", reason.Clip(condition.Message, reason.MaxBytes/2))
		}
	}
	s.differ(r.ahead, gang, text)
}

func (s *Shadow) differ(kind Kind, gang *cluster.Gang, text string) {
	s.Summary.Differences[kind]++
	s.report(Difference{At: s.now, Kind: kind, Gang: gang.Key, Text: text})
}

func nodesOf(gang *cluster.Gang, stage cluster.Stage) (nodes cluster.Set[string]) {
	for _, pod := range gang.Pods {
		if pod.Stage == stage {
			nodes.Add(pod.Location())
		}
	}
	return nodes
}

func listNodes(nodes cluster.Set[string]) string {
	return screen.Some(slices.Sorted(maps.Keys(nodes)))
}
