package cluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/muster-scheduler/muster/events"
)

// maxRememberedValues bounds the label values that name a gang's partly succeeded subgroups, since each success logs them all.
const maxRememberedValues = 256

// DeletedSuccesses are the members of a policy's subgroups that have succeeded, and whose pods have gone.
type DeletedSuccesses struct {
	// Whole counts the subgroups that succeeded whole, and no longer have the pods to show it.
	Whole int
	// Members counts those of each subgroup that is known to have partly succeeded.
	Members map[string]int
}

// DeletedSuccessesOf returns those of one of the gang's policies.
func (g *Gang) DeletedSuccessesOf(p *SubgroupPolicy) (deleted DeletedSuccesses) {
	past := g.Past()
	at := slices.IndexFunc(past.Subgroups, func(old events.PolicySuccesses) bool { return old.Index == p.index && old.Name == p.Name })
	if at < 0 {
		return deleted
	}
	if attempt, restarting := g.Attempt(); restarting || attempt != past.Attempt {
		return deleted
	}
	old := past.Subgroups[at]
	deleted.Whole = old.Whole.Ever - min(old.Whole.Present, p.succeededWhole())
	deleted.Members = make(map[string]int, len(old.Partly))
	for _, subgroup := range old.Partly {
		name := strings.Join(subgroup.Values, valueSeparator)
		deleted.Members[name] = subgroup.Ever - min(subgroup.Present, p.tallies[name][Succeeded])
	}
	return deleted
}

func (p *SubgroupPolicy) succeededWhole() (whole int) {
	for _, tally := range p.tallies {
		if tally[Succeeded] >= p.Size {
			whole++
		}
	}
	return whole
}

// membersBySubgroup is Members for each subgroup of a policy, and counts apart the whole ones that have gone. The map is not the caller's.
func (g *Gang) membersBySubgroup(p *SubgroupPolicy) (tallies map[string]Tally, gone int) {
	deleted := g.DeletedSuccessesOf(p)
	if _, restarting := g.Attempt(); len(deleted.Members) == 0 && !restarting {
		return p.tallies, deleted.Whole
	}
	tallies = map[string]Tally{}
	for name, tally := range p.tallies {
		tallies[name] = g.ofThisAttempt(tally)
	}
	for name, count := range deleted.Members {
		tally := tallies[name]
		tally[Succeeded] += count
		tallies[name] = tally
	}
	return tallies, deleted.Whole
}

// SubgroupSuccesses returns what has to be remembered for DeletedSuccessesOf.
func (g *Gang) SubgroupSuccesses() (all []events.PolicySuccesses) {
	if g.Tally[Succeeded] == 0 && len(g.Past().Subgroups) == 0 {
		return nil
	}
	room := maxRememberedValues
	for _, p := range g.subgroups {
		if p.Least <= 0 {
			continue
		}
		next, each := g.successesIn(p), max(1, len(p.MatchLabelKeys))
		next.Partly = next.Partly[:min(len(next.Partly), room/each)]
		if room -= each * len(next.Partly); next.Whole.Ever+len(next.Partly) > 0 {
			all = append(all, next)
		}
	}
	return all
}

// successesIn lists first the subgroups that have lost most pods, which nothing else tells of.
func (g *Gang) successesIn(p *SubgroupPolicy) events.PolicySuccesses {
	next := events.PolicySuccesses{Index: p.index, Name: p.Name}
	tallies, gone := g.membersBySubgroup(p)
	deleted, partly := g.DeletedSuccessesOf(p), map[string]events.Successes{}
	for name, tally := range tallies {
		_, named := deleted.Members[name]
		switch ever, present := tally[Succeeded], p.tallies[name][Succeeded]; {
		case present >= p.Size:
			next.Whole.Present++
		case ever >= p.Size:
			gone++
		// An unknown one with nothing but successful pods is what is left of a whole one that is being deleted.
		case ever > 0 && (named || tally != Tally{Succeeded: present}):
			partly[name] = events.Successes{Ever: ever, Present: present}
		}
	}
	// Past minSubGroups, more successes change nothing, and need no decision.
	next.Whole = events.Successes{Ever: min(gone+next.Whole.Present, p.Least), Present: min(next.Whole.Present, p.Least)}
	lost := func(name string) int { return partly[name].Ever - partly[name].Present }
	for _, name := range slices.SortedFunc(maps.Keys(partly), func(a, b string) int { return cmp.Or(lost(b)-lost(a), strings.Compare(a, b)) }) {
		next.Partly = append(next.Partly, events.SubgroupSuccesses{Values: strings.Split(name, valueSeparator), Successes: partly[name]})
	}
	return next
}
