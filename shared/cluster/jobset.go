package cluster

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
)

// A JobSet's steps need not run at the same time, and a PodGroup can only sum them. So the cores see
// the PodGroup of such a gang with the minimum of the steps that are due, by role, in place of its own.

// steps is how far the JobSet beneath a gang has come.
type steps struct {
	jobSet        *events.JobSet
	due, promised []*events.Step
	// announces is set if the minResources in effect counts pods beyond the minimum.
	announces bool
}

// JobSet returns the one whose steps give the gang its minimum, or nil.
func (g *Gang) JobSet() *events.JobSet {
	if g.steps == nil {
		return nil
	}
	return g.steps.jobSet
}

// PartOf returns the JobSet whose pods join the gang, whoever gives the minimum, or nil.
func (g *Gang) PartOf() *events.JobSet { return g.partOf }

// Declared returns the PodGroup as it is written, which differs from Group for a gang that has a JobSet or a Destination, and for a replica.
func (g *Gang) Declared() *events.PodGroup {
	if g.inEffect != nil && g.Group == g.inEffect {
		return g.declared
	}
	return g.Group
}

func (g *Gang) amend(inEffect *events.PodGroup) {
	g.declared, g.inEffect, g.Group = g.Declared(), inEffect, inEffect
}

// HasStepsLeft reports whether the gang's JobSet will make more pods, even if all so far have finished.
func (g *Gang) HasStepsLeft() bool {
	set := g.JobSet()
	return set != nil && !set.Ended && slices.ContainsFunc(set.Steps, func(step events.Step) bool {
		return !step.Complete && step.Minimum > g.MembersOf(step.Template.Role)[Succeeded]
	})
}

// OfEarlierSteps counts the finished members that are no part of the present minimum.
func (g *Gang) OfEarlierSteps() int {
	if g.steps == nil {
		return 0
	}
	all := g.Members()
	count := all[Succeeded] + all[Failed]
	for role := range g.Group.MinTaskMember {
		due := g.MembersOf(role)
		count -= due[Succeeded] + due[Failed]
	}
	return count
}

// Attempt is how often the JobSet of the gang's pods has restarted. Restarting is set while pods from before are left.
func (g *Gang) Attempt() (attempt int, restarting bool) {
	attempt = g.Past().Attempt
	for ofPods := range g.attempts {
		attempt = max(attempt, ofPods)
	}
	return attempt, attempt > 0 && g.attempts[attempt] < len(g.Pods)
}

// promisedSteps counts a failed pod as missing, since its Job makes another or the JobSet ends.
func (g *Gang) promisedSteps() (promises []Promise) {
	if g.steps.jobSet.Suspended {
		return nil
	}
	for _, step := range g.steps.promised {
		pods := g.MembersOf(step.Template.Role)
		if missing := step.Minimum - pods.Unbound() - pods.Placed(); missing > 0 {
			promises = append(promises, Promise{Template: &step.Template, Count: missing})
		}
	}
	return promises
}

// linkJobSet follows an edit of the catalogue.
func (s *State) linkJobSet(edit Edit) {
	groupOf := func(set *events.JobSet) types.NamespacedName {
		key := types.NamespacedName{Namespace: set.Namespace, Name: set.Group}
		if gang := s.Gangs[key]; gang != nil {
			s.changes.Gangs.Add(gang)
			s.changes.Retold.Add(gang)
		}
		return key
	}
	if old, was := edit.Old.(*events.JobSet); was {
		s.jobSets.Remove(groupOf(old), old)
	}
	if now, is := edit.New.(*events.JobSet); is {
		s.jobSets.Add(groupOf(now), now)
	}
}

// JobSetOf returns the JobSet whose pods join a PodGroup, or nil unless there is just one.
func (s *State) JobSetOf(group types.NamespacedName) *events.JobSet {
	if sets := s.jobSets[group]; len(sets) == 1 {
		for set := range sets {
			return set
		}
	}
	return nil
}

// settleSteps ends a fold.
func (s *State) settleSteps() {
	for _, gangs := range []Set[*Gang]{s.changes.Gangs, s.changes.Described} {
		for gang := range gangs {
			gang.Group, gang.steps, gang.partOf = gang.Declared(), nil, s.JobSetOf(gang.Key)
			gang.declared, gang.inEffect, gang.replica = nil, nil, false
			if gang.partOf != nil && gang.Group != nil {
				gang.follow(gang.partOf)
			} else if gang.Group != nil {
				gang.followLeader()
			}
			s.settleCharge(gang)
		}
	}
}

func (g *Gang) follow(set *events.JobSet) {
	now, requests, announces := g.outlook(set)
	if !defers(g.Group, set, now) {
		return
	}
	group := *g.Group
	if set.Fault != "" && !set.Ended {
		group.Fault = fmt.Sprintf("its JobSet %q cannot be used: %s", set.Name, set.Fault)
	} else {
		minimum := now.minimum()
		group.MinMember, group.MinTaskMember, group.MinResources = minimum.Members, minimum.Roles, requests
	}
	g.steps = &steps{jobSet: set, due: now.due, promised: now.promised, announces: announces}
	g.amend(&group)
}

// defers reports whether a PodGroup leaves its minimum to a JobSet. One that a user has sized does so only where steps wait for
// each other. With a minMember above all the steps it has other members, and with a low one the job is elastic, unless all must be Ready.
func defers(group *events.PodGroup, set *events.JobSet, now lineup) bool {
	if group.Name == events.AutomaticGroupName(set.UID) && set.MinMember == "" {
		return true
	}
	if group.Owner != nil && set.Owner != nil && group.Owner.UID == set.Owner.UID { // as a TrainJob has both
		return true
	}
	all, ordered := 0, false
	for i := range set.Steps {
		step := &set.Steps[i]
		all += step.Minimum + step.Followers
		ordered = ordered || step.Followers > 0 || (step.Minimum > 0 && len(step.AfterReady)+len(step.AfterComplete) > 0)
	}
	return ordered && group.MinMember <= all && (len(now.promised) > 0 || now.minimum().Members <= group.MinMember)
}

// DueOf returns the minMember and the minResources of the steps of a JobSet that run now, or will next.
func (g *Gang) DueOf(set *events.JobSet) (int, events.Resources) {
	now, requests, _ := g.outlook(set)
	return now.minimum().Members, requests
}

func (g *Gang) outlook(set *events.JobSet) (now lineup, requests events.Resources, announces bool) {
	if set.Ended {
		return now, nil, false
	}
	p := g.progressOf(set)
	now = p.lineup(set.Steps)
	requests, announces = p.peak(set.Steps, now)
	return now, requests, announces
}
