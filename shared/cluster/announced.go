package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
)

// MayAnnounce reports whether the PodGroup's minResources can stand for pods that come later. That of a
// job whose spec Muster reads does not, since such pods are promised; nor does that of an automatic group.
// A JobSet announces the pods that are to join those that run.
func (g *Gang) MayAnnounce() bool {
	if g.steps != nil {
		return g.steps.announces || g.Growing()
	}
	group := g.Group
	return group != nil && len(group.MinResources) > 0 && g.Job == nil && (group.Owner == nil || group.Name != events.AutomaticGroupName(group.Owner.UID))
}

// Took returns the most of its minResources that the gang's pods have taken, if they now take so much more.
func (g *Gang) Took(more events.Resources) events.Resources { return g.takes(more, g.tookEarlier()) }

// tookEarlier is nothing for a replica or a JobSet. A lost pod always comes back, and those of a former leader or step say nothing of the next.
func (g *Gang) tookEarlier() events.Resources {
	if g.replica || g.steps != nil {
		return nil
	}
	return g.Past().Took
}

// tookAndFinished is what the members that count towards minResources took before they succeeded.
func (g *Gang) tookAndFinished() (took events.Resources) {
	if g.steps == nil {
		return g.finished
	}
	for _, step := range g.steps.due {
		took = took.Plus(step.Template.Needs.Requests, min(g.MembersOf(step.Template.Role)[Succeeded], maxSummed))
	}
	return took
}

func (g *Gang) takes(more, atLeast events.Resources) (took events.Resources) {
	finished := g.tookAndFinished()
	for _, least := range g.Group.MinResources {
		now := g.Used.Get(least.Name) + finished.Get(least.Name) + more.Get(least.Name)
		if amount := min(least.Value, max(now, atLeast.Get(least.Name))); amount > 0 {
			took = append(took, events.Amount{Name: least.Name, Value: amount})
		}
	}
	return took
}

// Announced returns what a gang's later pods will take, such as Spark's executors, once its present ones take so much more: the
// rest of its minResources. It is nil for a gang with no unfinished pod, and for a minResources that could never be met.
func (s *State) Announced(g *Gang, more events.Resources) events.Resources {
	return s.beyond(g, more, g.tookEarlier())
}

// Unmet is like Announced, and also counts the pods that the gang has lost. Nothing is kept for their replacements, which may never come, but those are not spare.
func (s *State) Unmet(g *Gang, more events.Resources) events.Resources { return s.beyond(g, more, nil) }

func (s *State) beyond(g *Gang, more, earlier events.Resources) events.Resources {
	if !g.MayAnnounce() || g.Tally.Unbound()+g.Tally[Bound] == 0 {
		return nil
	}
	// An operator raises minResources with minMember, and a growing gang's new members wait their turn.
	if g.steps == nil && !g.replica && (g.Growing() || g.Repairing()) {
		return nil
	}
	took := g.takes(more, earlier)
	rest := slices.DeleteFunc(slices.Clone(g.announces().Plus(took, -1)), func(a events.Amount) bool { return a.Name == corev1.ResourcePods || a.Value <= 0 })
	// Operators round, and count overheads in their own ways. Less than half of the gang's average pod is no pod.
	pods := int64(g.Tally.PlacedOrAssigned()) + more.Get(corev1.ResourcePods)
	isAPod := func(a events.Amount) bool { return pods <= 1 || a.Value >= took.Get(a.Name)/(2*pods) }
	if !slices.ContainsFunc(rest, isAPod) || !s.couldEverHave(g.Group) {
		return nil
	}
	return rest
}

func (s *State) couldEverHave(group *events.PodGroup) bool {
	for queue := range s.Lineage(group.Queue) {
		if slices.ContainsFunc(queue.Capability, func(limit events.Amount) bool { return group.MinResources.Get(limit.Name) > limit.Value }) {
			return false
		}
	}
	return s.Capacity.Covers(group.MinResources)
}
