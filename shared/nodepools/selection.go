package nodepools

import (
	"maps"
	"slices"
	"strings"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/noderules"
)

// selection is the kinds of node that some gangs' unplaced members may use.
type selection struct {
	key   string
	terms []term
	gangs int

	// kinds are those of this epoch, and pool is that of this version.
	kinds   cluster.Set[*kind]
	epoch   int
	pool    *Pool
	version int
}

// term is what one member asks of a node's kind.
type term struct {
	rules    noderules.Rules
	extended events.Resources
}

// need is a term as the member has it.
type need struct {
	Rules    events.NodeRules
	Extended events.Resources
}

// needsOf returns the different needs of a gang's unplaced members, by their text. If any
// asks for GPUs or the like, only those count: a launcher that can run anywhere widens no pool.
func needsOf(gang *cluster.Gang) map[string]need {
	promises := gang.Promised()
	if gang.Tally[cluster.Waiting]+len(promises) == 0 {
		return nil
	}
	needs, shapes, anyExtended := map[string]need{}, cluster.Set[cluster.Shape]{}, false
	add := func(given *events.Needs) {
		n := need{noderules.ForKind(given.Rules), given.Requests.Extended()}
		needs[string(events.JSON(n))], anyExtended = n, anyExtended || n.Extended != nil
	}
	for _, pod := range gang.Pods {
		if pod.Stage == cluster.Waiting && !shapes.Has(pod.Shape) {
			shapes.Add(pod.Shape)
			add(&pod.Needs)
		}
	}
	for _, promise := range promises {
		add(&promise.Needs)
	}
	maps.DeleteFunc(needs, func(_ string, n need) bool { return anyExtended && n.Extended == nil })
	return needs
}

func selectionKey(needs map[string]need, groups events.NodeGroups) string {
	return strings.Join(slices.Sorted(maps.Keys(needs)), "") + string(events.JSON(groups))
}

func (t term) allows(k *kind) bool {
	return k.sample.Allocatable.Covers(t.extended) && t.rules.Evaluate(&k.sample).Obstacle == nil
}

func (s *selection) among(all *kinds) cluster.Set[*kind] {
	if s.epoch != all.epoch {
		s.epoch, s.kinds = all.epoch, nil
		for _, k := range all.byKey {
			if slices.ContainsFunc(s.terms, func(t term) bool { return t.allows(k) }) {
				s.kinds.Add(k)
			}
		}
	}
	return s.kinds
}
