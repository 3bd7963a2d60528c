package limits

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// use is equal for room that every limit counts alike. A pod of no gang has no queue.
type use struct {
	queue         string
	kind          quota.NodeKind
	firm, lasting bool
}

// record is what a pod or a hold was last counted as. One that takes no room has no node.
type record struct {
	use
	gang     *cluster.Gang
	node     string
	requests events.Resources
	// pins is set for a pod that makes its gang firm.
	pins  bool
	habit habit
}

// records are the book's copy of the state, by which it can take back what it has counted.
type records struct {
	pods    map[types.UID]record
	holds   map[*cluster.Gang][]record
	nodes   map[string]*node
	budgets budgets
	// pinned counts each gang's pods that pin it, and counted says how its records were made.
	pinned  cluster.Counts[*cluster.Gang]
	counted map[*cluster.Gang]standing
	// foreign has the pods of no gang, by node.
	foreign cluster.Index[string, types.UID]

	// taints has those of the Tainted nodes, by their kind's. habits counts the members, and tolerant sums that up for the owners.
	taints   map[string][]corev1.Taint
	habits   cluster.Counts[habit]
	tolerant map[*cluster.Queue]tolerance
	// peak is that by which the guarantees were judged.
	peak events.Resources

	totals   map[use]events.Resources
	inGroups map[inGroup]events.Resources
	// givenBack is by how much the use of some gangs has fallen since the last cycle.
	givenBack map[*cluster.Gang]map[quota.NodeKind]events.Resources
}

type node struct {
	kind quota.NodeKind
	size events.Resources
}

// standing is what a gang's records have from the gang.
type standing struct {
	queue string
	// lasting tells a change of owner, which alters whether its pods end.
	hasGroup, protected, lasting, firm bool
}

func (b *Book) standingOf(gang *cluster.Gang) standing {
	return standing{gang.Queue(), gang.Group != nil, gang.Group != nil && gang.Group.Protected, len(gang.Lasting) > 0, b.isFirm(gang)}
}

type inGroup struct {
	queue, group string
	when         horizon
}

// stale is what may differ from the state.
type stale struct {
	policy     bool
	pods       cluster.Set[types.UID]
	gangs      cluster.Set[*cluster.Gang]
	nodes      cluster.Set[string]
	namespaces cluster.Set[string]
}

// Observe notes what a message has touched.
func (b *Book) Observe(changes *cluster.Changes) {
	b.stale.policy = b.stale.policy || changes.QueuePolicy
	if b.records == nil {
		return
	}
	for _, pods := range []cluster.Set[*cluster.Pod]{changes.Pods, changes.Assigned} {
		for pod := range pods {
			b.stale.pods.Add(pod.UID)
		}
	}
	b.stale.gangs.AddAll(changes.Gangs)
	if changes.NodeFacts {
		for node := range changes.Nodes {
			b.stale.nodes.Add(node.Name)
		}
	}
	for _, edit := range changes.Edits {
		if namespace, edited := editedBudget(edit); edited && b.evicts {
			b.stale.namespaces.Add(namespace)
		}
	}
}

// Refresh begins a cycle. What the last one was charged stays only if the state shows it by now.
func (b *Book) Refresh() {
	if b.news = (News{}); b.stale.policy {
		b.guarantees = guarantees{} // its queues may have gone
	}
	if b.records != nil {
		for u, amounts := range b.assumed {
			b.add(u, amounts, -1)
		}
		b.givenBack = nil
	}
	clear(b.assumed)
	if b.stale.policy {
		b.openOrClose()
	}
	if b.records != nil {
		b.follow()
	}
	b.stale = stale{}
}

func (b *Book) openOrClose() {
	needed := slices.ContainsFunc(slices.Collect(maps.Values(b.state.Queues)), func(queue *cluster.Queue) bool {
		return queue.Queue != nil && len(queue.Guarantee)+len(queue.NodeGroupLimits) > 0
	})
	if !needed {
		b.records = nil
		return
	}
	if b.records != nil {
		return
	}
	b.records = &records{
		pods: map[types.UID]record{}, holds: map[*cluster.Gang][]record{}, nodes: map[string]*node{}, budgets: budgets{},
		counted: map[*cluster.Gang]standing{}, foreign: cluster.Index[string, types.UID]{},
		totals: map[use]events.Resources{}, inGroups: map[inGroup]events.Resources{},
	}
	b.budgets.reread(b.state, nil)
	b.stale.nodes.Add(slices.Collect(maps.Keys(b.state.Nodes))...)
	b.stale.pods.Add(slices.Collect(maps.Keys(b.state.Pods))...)
	b.stale.gangs.Add(slices.Collect(maps.Values(b.state.Gangs))...)
}

func (b *Book) follow() {
	replant := b.followNodes() || b.stale.policy || !slices.Equal(b.peak, b.state.Peak())
	if replant {
		b.guarantees = guarantees{}
		b.followTaints()
	}
	b.followBudgets()
	for gang := range b.stale.gangs {
		b.recountIfChanged(gang)
	}
	// Whether a gang is firm must be known before any of its pods is counted.
	for uid := range b.stale.pods {
		b.followPin(uid)
	}
	for gang := range b.stale.gangs {
		b.followGang(gang)
	}
	newHabits := false
	for uid := range b.stale.pods {
		newHabits = b.followPod(uid) || newHabits
	}
	if replant || newHabits {
		replant = b.followTolerances() || replant
	}
	if replant {
		b.replant()
	}
}

// followNodes reports whether any has changed its kind or its size.
func (b *Book) followNodes() (changed bool) {
	var moved cluster.Set[string]
	for name := range b.stale.nodes {
		before, entry := b.nodes[name], b.state.ExistingNode(name)
		kind := b.kindOf(name)
		if delete(b.nodes, name); entry != nil {
			b.nodes[name] = &node{quota.KindOf(entry.Node), entry.Allocatable}
		}
		if kind != b.kindOf(name) {
			moved.Add(name)
		}
		changed = changed || moved.Has(name) || (before == nil) != (entry == nil) || (entry != nil && !slices.Equal(before.size, entry.Allocatable))
	}
	for name := range moved {
		b.stale.pods.AddAll(b.foreign[name])
		if entry := b.state.Nodes[name]; entry != nil {
			for _, pod := range entry.Members {
				b.stale.pods.Add(pod.UID)
			}
		}
	}
	if len(moved) > 0 {
		b.stale.gangs.Add(slices.Collect(maps.Keys(b.holds))...)
	}
	return changed
}

func (b *Book) followBudgets() {
	if len(b.stale.namespaces) == 0 {
		return
	}
	b.budgets.reread(b.state, b.stale.namespaces)
	for key, gang := range b.state.Gangs {
		if b.stale.namespaces.Has(key.Namespace) {
			b.stale.pods.Add(slices.Collect(maps.Keys(gang.Pods))...)
			b.stale.gangs.Add(gang)
		}
	}
}

func (b *Book) followPin(uid types.UID) {
	if old := b.pods[uid]; old.pins {
		b.pinned.Add(old.gang, -1)
	}
	if pod := b.state.Pods[uid]; pod != nil && b.pins(pod) {
		b.pinned.Add(pod.Gang, +1)
	}
}

func (b *Book) recountIfChanged(gang *cluster.Gang) {
	if b.counted[gang] != b.standingOf(gang) {
		for uid := range gang.Pods {
			b.stale.pods.Add(uid)
		}
	}
}

func (b *Book) followGang(gang *cluster.Gang) {
	current := b.standingOf(gang)
	if b.recountIfChanged(gang); b.counted[gang].firm && !current.firm && gang.Wait != nil {
		b.news.Softened.Add(gang)
	}
	if b.counted[gang] = current; b.state.Gangs[gang.Key] != gang {
		delete(b.counted, gang)
	}
	var holds []record
	for _, hold := range gang.Holds() {
		for _, node := range hold.Nodes {
			holds = append(holds, record{use: use{queue: current.queue, kind: b.kindOf(node), firm: current.firm}, gang: gang, node: node, requests: hold.Needs.Requests})
		}
	}
	if slices.EqualFunc(holds, b.holds[gang], record.equal) {
		return
	}
	for _, r := range b.holds[gang] {
		b.count(r, -1)
	}
	for _, r := range holds {
		b.count(r, +1)
	}
	if b.holds[gang] = holds; holds == nil {
		delete(b.holds, gang)
	}
}

// followPod reports whether the pod is the first or was the last with some habit.
func (b *Book) followPod(uid types.UID) (newHabits bool) {
	old, r := b.pods[uid], record{}
	if pod := b.state.Pods[uid]; pod != nil {
		r = record{gang: pod.Gang, node: pod.ChargedOn(), pins: b.pins(pod), habit: b.habitOf(pod)}
		if r.node != "" {
			r.use, r.requests = use{pod.Queue(), b.kindOf(r.node), b.takesFirmly(pod), pod.Stays()}, pod.Needs.Requests
		}
	}
	if b.pods[uid] = r; r.node == "" && !r.pins && r.habit == (habit{}) {
		delete(b.pods, uid)
	}
	if old.habit != r.habit {
		known := len(b.habits)
		b.countHabit(old.habit, -1)
		newHabits = len(b.habits) != known
		b.countHabit(r.habit, +1)
		newHabits = newHabits || len(b.habits) != known
	}
	if old.equal(r) {
		return newHabits
	}
	b.count(old, -1)
	b.count(r, +1)
	// Only a loss counts. What a decision has freed was given back in that cycle, and another gang may have it by now.
	if pod := b.state.Pods[uid]; old.node != "" && r.node == "" && (pod == nil || pod.Stage > cluster.Bound) {
		b.noteGivenBack(old.gang, b.kindOf(old.node), old.requests, 1)
	}
	if old.gang == nil && old.node != "" {
		b.foreign.Remove(old.node, uid)
	}
	if r.gang == nil && r.node != "" {
		b.foreign.Add(r.node, uid)
	}
	return newHabits
}

func (r record) equal(other record) bool {
	return r.use == other.use && r.gang == other.gang && r.node == other.node && slices.Equal(r.requests, other.requests)
}

func (b *Book) count(r record, sign int) {
	if r.node == "" {
		return
	}
	if b.add(r.use, r.requests, sign) {
		b.news.Loosened.Add(r.queue, events.RootQueue)
	}
}

// add changes every sum, and reports whether any ceiling may allow more.
func (b *Book) add(u use, requests events.Resources, times int) (loosened bool) {
	change(b.totals, u, requests, times)
	if u.queue != "" && u.kind.Group != "" {
		if change(b.inGroups, inGroup{u.queue, u.kind.Group, now}, requests, times); u.lasting {
			change(b.inGroups, inGroup{u.queue, u.kind.Group, lasting}, requests, times)
		}
		loosened = times < 0
	}
	return b.addToTrees(u, requests, times) || loosened
}

func (b *Book) addToTrees(u use, requests events.Resources, times int) (loosened bool) {
	queue := b.state.ExistingQueue(u.queue)
	for _, t := range b.guarantees.trees {
		if amount := requests.Get(t.resource) * int64(times); amount != 0 {
			loosened = t.add(queue, u, amount) || amount < 0 || loosened
		}
	}
	return loosened
}

func (b *Book) noteGivenBack(gang *cluster.Gang, kind quota.NodeKind, requests events.Resources, times int) {
	if gang == nil {
		return
	}
	if b.givenBack == nil {
		b.givenBack = map[*cluster.Gang]map[quota.NodeKind]events.Resources{}
	}
	if b.givenBack[gang] == nil {
		b.givenBack[gang] = map[quota.NodeKind]events.Resources{}
	}
	change(b.givenBack[gang], kind, requests, times)
}

// replant works out anew which guarantees count, and where.
func (b *Book) replant() {
	sizes := map[quota.NodeKind]events.Resources{}
	for _, n := range b.nodes {
		change(sizes, n.kind, n.size, 1)
	}
	b.guarantees, b.peak = newGuarantees(b.state, sizes, b.tolerant), b.state.Peak()
	for u, amounts := range b.totals {
		b.addToTrees(u, amounts, 1)
	}
	b.news.Loosened.Add(slices.Collect(maps.Keys(b.state.Queues))...)
}

func change[K comparable](sums map[K]events.Resources, key K, amounts events.Resources, times int) {
	if sums[key] = sums[key].Plus(amounts, times); len(sums[key]) == 0 {
		delete(sums, key)
	}
}
