package placement

import (
	"maps"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/noderules"
)

// maxFilters bounds the cache of filters, each of which has an entry for every node.
const maxFilters = 256

// filter caches the verdict of one set of rules on every node.
type filter struct {
	rules    noderules.Rules
	verdicts []noderules.Verdict   // by slot
	scores   cluster.Counts[int64] // how many allowed nodes have each score
	allowed  int
}

// GroupsKey is equal for equal node groups.
func GroupsKey(groups events.NodeGroups) string {
	if groups.IsZero() {
		return ""
	}
	return string(events.JSON(groups))
}

func filterKey(given events.NodeRules, groups events.NodeGroups) string {
	return string(events.JSON(given)) + GroupsKey(groups)
}

func (f *Fleet) filterFor(key string, given events.NodeRules, groups events.NodeGroups) *filter {
	if cached := f.filters[key]; cached != nil {
		return cached
	}
	if len(f.filters) >= maxFilters {
		clear(f.filters)
	}
	made := &filter{rules: noderules.Parse(given, groups), verdicts: make([]noderules.Verdict, 0, len(f.slots)), scores: cluster.Counts[int64]{}}
	for _, n := range f.slots {
		made.add(n)
	}
	f.filters[key] = made
	return made
}

func (f *filter) add(n *node) {
	v := f.rules.Evaluate(n.fact)
	f.verdicts = append(f.verdicts, v)
	f.count(v, +1)
}

func (f *filter) remove(n *node) {
	f.count(f.verdicts[n.slot], -1)
	last := len(f.verdicts) - 1
	f.verdicts[n.slot], f.verdicts = f.verdicts[last], f.verdicts[:last]
}

func (f *filter) count(v noderules.Verdict, sign int) {
	if v.Obstacle != nil {
		return
	}
	f.allowed += sign
	f.scores.Add(v.Score, sign)
}

// bestScoresFirst lists the scores that allowed nodes have.
func (f *filter) bestScoresFirst() []int64 {
	scores := slices.Sorted(maps.Keys(f.scores))
	slices.Reverse(scores)
	return scores
}
