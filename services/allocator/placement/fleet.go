package placement

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/btree"
	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// acceleratorName matches the extended resources that are packed so that whole nodes stay free.
var acceleratorName = regexp.MustCompile(`(?i)/(.*[gtnx]pu|mig-.*|gpu\.shared|neuron(device)?|gaudi|ascend.*|i915)$`)

// Fleet is the free room of every node, indexed for the solver. Placing takes room from it; Set makes a node agree with the state again.
type Fleet struct {
	nodes map[string]*node
	// slots gives each node a small number, by which filters store their verdicts.
	slots   []*node
	packed  *btree.BTreeG[*node]
	touched []*node // whose place in packed may be out of date

	// columns numbers the resources that nodes have. The numbers depend on history, so no result may.
	columns      map[corev1.ResourceName]int
	accelerators []int
	total        vector

	// Census is who is on the nodes.
	Census  *Census
	network network
	// holds are by the name of their node, and outlast its facts.
	holds map[string][]hold

	// These are caches: a result is the same without them.
	filters    map[string]*filter
	partitions map[string]*partition
	failures   map[string]*Failure
	kinds      map[kindsKey][]quota.NodeKind
}

type node struct {
	fact       *events.Node
	kind       quota.NodeKind
	slot       int
	size, free vector
	// horizon is what will be free once the pods that end by themselves have ended.
	horizon vector
	// reserved is the part of what is not free that is only kept for a waiting gang or a nominated pod. keepers names those.
	reserved vector
	keepers  []events.Obstacle
	// foreignCPU is what pods of no gang take.
	foreignCPU int64
	rank       rank
	touched    bool
}

// vector holds amounts by column. Columns past its end are zero.
type vector []int64

func (v vector) at(column int) int64 {
	if column < len(v) {
		return v[column]
	}
	return 0
}

// rank orders nodes for packing: the least that is left comes first.
type rank struct {
	tier              tier
	accelerators, cpu int64
	name              string
}

type tier int

const (
	noAccelerators tier = iota
	partlyUsed
	whole
)

func (r rank) compare(other rank) int {
	switch {
	case r.tier != other.tier:
		return cmp.Compare(r.tier, other.tier)
	case r.accelerators != other.accelerators:
		return cmp.Compare(r.accelerators, other.accelerators)
	case r.cpu != other.cpu:
		return cmp.Compare(r.cpu, other.cpu)
	}
	return strings.Compare(r.name, other.name)
}

const cpuColumn = 0

// NewFleet returns a fleet with no nodes. It reads only namespaces and HyperNodes from the state.
func NewFleet(state *cluster.State, topologyLabels []string) *Fleet {
	return &Fleet{
		Census: newCensus(state), network: network{state: state, labels: topologyLabels},
		partitions: map[string]*partition{}, failures: map[string]*Failure{}, kinds: map[kindsKey][]quota.NodeKind{},
		nodes:   map[string]*node{},
		holds:   map[string][]hold{},
		packed:  btree.NewBTreeGOptions(func(a, b *node) bool { return a.rank.compare(b.rank) < 0 }, btree.Options{NoLocks: true}),
		columns: map[corev1.ResourceName]int{corev1.ResourceCPU: cpuColumn},
		total:   vector{cpuColumn: 0},
		filters: map[string]*filter{},
	}
}

// Set makes a node agree with its entry in the state, which is nil for one that has gone. No room may be reserved meanwhile.
func (f *Fleet) Set(name string, entry *cluster.Node) {
	clear(f.failures)
	var fact *events.Node
	if entry != nil {
		fact = entry.Node
	}
	n := f.nodes[name]
	if (n == nil && fact != nil) || (n != nil && n.fact != fact) {
		clear(f.partitions)
		clear(f.kinds)
		f.ForgetNetwork()
	}
	if n != nil && n.fact != fact {
		f.remove(n)
		n = nil
	}
	if fact == nil {
		return
	}
	if n == nil {
		n = f.add(fact)
	}
	copy(n.free, n.size)
	copy(n.horizon, n.size)
	f.adjust(n, n.free, entry.Used, -1)
	f.adjust(n, n.horizon, entry.Lasting, -1)
	n.foreignCPU = min(entry.Foreign.Get(corev1.ResourceCPU), n.size.at(cpuColumn))
}

// Free gives back room so many times. A negative number takes it again.
func (f *Fleet) Free(name string, requests events.Resources, times int) {
	if n := f.nodes[name]; n != nil {
		clear(f.failures)
		f.adjust(n, n.free, requests, int64(times))
	}
}

// Reserve keeps room, which may still be in use, for the gang or pod that the keeper names. A sign of -1 undoes that.
func (f *Fleet) Reserve(name string, amounts events.Resources, keeper events.Obstacle, sign int) {
	if n := f.nodes[name]; n != nil {
		f.Free(name, amounts, -sign)
		f.adjust(n, n.reserved, amounts, int64(sign))
		if sign > 0 {
			n.keepers = append(n.keepers, keeper)
		} else if at := slices.Index(n.keepers, keeper); at >= 0 {
			n.keepers = slices.Delete(n.keepers, at, at+1)
		}
	}
}

// keepsFrom reports whether only reservations and nominations keep a pod off the node.
func (n *node) keepsFrom(s *shape) bool {
	return len(n.keepers) > 0 && !slices.ContainsFunc(s.demand, func(d demand) bool { return n.free.at(d.column)+n.reserved.at(d.column) < d.amount })
}

// Has reports whether a node has so much free.
func (f *Fleet) Has(name string, amounts events.Resources) bool {
	n := f.nodes[name]
	return n != nil && !slices.ContainsFunc(amounts, func(amount events.Amount) bool {
		column, known := f.columns[amount.Name]
		return !known || n.free.at(column) < amount.Value
	})
}

// Len is the number of nodes.
func (f *Fleet) Len() int { return len(f.slots) }

func (f *Fleet) adjust(n *node, v vector, amounts events.Resources, sign int64) {
	for _, amount := range amounts {
		// A resource that the node lacks stays at zero: it fits no request either way.
		if column, known := f.columns[amount.Name]; known && n.size.at(column) > 0 {
			v[column] += sign * amount.Value
		}
	}
	f.touch(n)
}

func (f *Fleet) add(fact *events.Node) *node {
	n := &node{fact: fact, kind: quota.KindOf(fact), slot: len(f.nodes), rank: rank{name: fact.Name}}
	for _, amount := range fact.Allocatable {
		f.addColumn(amount.Name)
	}
	width := len(f.columns)
	vectors := make(vector, 4*width)
	n.size, n.free, n.horizon, n.reserved = vectors[:width], vectors[width:2*width], vectors[2*width:3*width], vectors[3*width:]
	for _, amount := range fact.Allocatable {
		n.size[f.columns[amount.Name]] = amount.Value
		f.total[f.columns[amount.Name]] += amount.Value
	}
	f.nodes[fact.Name] = n
	f.slots = append(f.slots, n)
	f.packed.Set(n)
	for _, filter := range f.filters {
		filter.add(n)
	}
	return n
}

func (f *Fleet) addColumn(name corev1.ResourceName) {
	if _, known := f.columns[name]; known {
		return
	}
	if acceleratorName.MatchString(string(name)) {
		f.accelerators = append(f.accelerators, len(f.columns))
	}
	f.columns[name] = len(f.columns)
	f.total = append(f.total, 0)
}

// remove moves the last node into the gap, so that slots stay dense.
func (f *Fleet) remove(n *node) {
	for column, amount := range n.size {
		f.total[column] -= amount
	}
	for _, filter := range f.filters {
		filter.remove(n)
	}
	last := len(f.slots) - 1
	f.slots[last].slot, f.slots[n.slot] = n.slot, f.slots[last]
	f.slots = slices.Delete(f.slots, last, last+1)
	f.packed.Delete(n)
	delete(f.nodes, n.fact.Name)
	n.touched = false
}

func (f *Fleet) touch(n *node) {
	if !n.touched {
		n.touched = true
		f.touched = append(f.touched, n)
	}
}

// Settle brings the packing order up to date. It is put off until needed, so that room which is taken and given back costs nothing.
func (f *Fleet) Settle() {
	for _, n := range f.touched {
		if now := f.rankOf(n); n.touched && now != n.rank {
			f.packed.Delete(n)
			n.rank = now
			f.packed.Set(n)
		}
		n.touched = false
	}
	f.touched = f.touched[:0]
}

func (f *Fleet) rankOf(n *node) rank {
	r := rank{tier: partlyUsed, cpu: n.free[cpuColumn], name: n.fact.Name}
	var size int64
	for _, column := range f.accelerators {
		size += n.size.at(column)
		r.accelerators += max(0, n.free.at(column))
	}
	switch size {
	case 0:
		r.tier = noAccelerators
	case r.accelerators:
		r.tier = whole
	}
	return r
}
