package nodepools

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/noderules"
)

// index is what each queue uses of each kind of node, and asks of each selection.
type index struct {
	state      *cluster.State
	kinds      *kinds
	selections map[string]*selection
	// uses and asks are what the totals have of each gang.
	uses map[*cluster.Gang]parts[use]
	asks map[*cluster.Gang]ask
	// holders are the gangs with holds, which their nodes do not list.
	holders cluster.Set[*cluster.Gang]
	used    totals[*kind]
	asked   totals[*selection]

	staleNodes cluster.Set[string]
	staleGangs cluster.Set[*cluster.Gang]
}

type ask struct {
	queue     *cluster.Queue
	selection *selection
	amounts   events.Resources
}

type use struct {
	queue *cluster.Queue
	kind  *kind
}

func newIndex(state *cluster.State) *index {
	x := &index{
		state: state, kinds: newKinds(state), selections: map[string]*selection{},
		uses: map[*cluster.Gang]parts[use]{}, asks: map[*cluster.Gang]ask{}, used: totals[*kind]{}, asked: totals[*selection]{},
	}
	for name := range state.Nodes {
		x.staleNodes.Add(name)
	}
	for _, gang := range state.Gangs {
		x.staleGangs.Add(gang)
	}
	return x
}

// refresh makes the index agree with the state. Labels come first, since they decide the kinds that use is filed under.
func (x *index) refresh() {
	for gang := range x.staleGangs {
		x.setAsked(gang)
	}
	for name := range x.staleNodes {
		if moved := x.kinds.set(name); moved {
			x.staleGangs.AddAll(x.holders)
			for _, pod := range x.members(name) {
				x.staleGangs.Add(pod.Gang)
			}
		}
	}
	for gang := range x.staleGangs {
		x.setUsed(gang)
	}
	x.staleNodes, x.staleGangs = nil, nil
}

func (x *index) members(name string) []*cluster.Pod {
	if node := x.state.Nodes[name]; node != nil {
		return node.Members
	}
	return nil
}

func (x *index) learn(rules events.NodeRules) {
	for _, label := range noderules.KindLabels(rules) {
		x.staleNodes.Add(x.kinds.learn(label)...)
	}
}

func (x *index) setAsked(gang *cluster.Gang) {
	for _, pod := range gang.Pods {
		x.learn(pod.Needs.Rules)
	}
	old := x.asks[gang]
	delete(x.asks, gang)
	if needs := needsOf(gang); len(needs) > 0 && gang.Group != nil {
		now := ask{x.state.Queues[gang.Queue()], x.selectionOf(needs, x.state.NodeGroupsOf(gang.Queue())), gang.Asked}
		x.asks[gang] = now
		x.countAsk(now, +1)
	}
	if old.selection != nil {
		x.countAsk(old, -1)
	}
}

func (x *index) countAsk(a ask, sign int) {
	x.asked.add(a.queue, a.selection, a.amounts, sign)
	if a.selection.gangs += sign; a.selection.gangs == 0 {
		delete(x.selections, a.selection.key)
	}
}

func (x *index) selectionOf(needs map[string]need, groups events.NodeGroups) *selection {
	key := selectionKey(needs, groups)
	if x.selections[key] == nil {
		made := &selection{key: key}
		for _, n := range needs {
			made.terms = append(made.terms, term{noderules.Parse(n.Rules, groups), n.Extended})
			x.learn(n.Rules)
		}
		x.selections[key] = made
	}
	return x.selections[key]
}

func (x *index) setUsed(gang *cluster.Gang) {
	var now parts[use]
	take := func(queue, node string, requests events.Resources) {
		if k := x.kinds.of(node); k != nil {
			now = now.plus(use{x.state.Queues[queue], k}, x.state.Counted(requests), 1)
		}
	}
	for _, pod := range gang.Pods {
		take(pod.Queue(), pod.ChargedOn(), pod.Needs.Requests)
	}
	delete(x.holders, gang)
	for _, hold := range gang.Holds() {
		x.holders.Add(gang)
		for _, node := range hold.Nodes {
			take(gang.Queue(), node, hold.Needs.Requests)
		}
	}
	for _, p := range x.uses[gang] {
		x.used.add(p.key.queue, p.key.kind, p.amounts, -1)
	}
	for _, p := range now {
		x.used.add(p.key.queue, p.key.kind, p.amounts, +1)
	}
	if x.uses[gang] = now; len(now) == 0 {
		delete(x.uses, gang)
	}
}
