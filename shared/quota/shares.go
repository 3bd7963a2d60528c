package quota

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Shares says how much each queue is entitled to. A queue may use more, and then it can be reclaimed from.
// Each resource is divided by itself, when first asked about. The answers hold until the state changes.
type Shares struct {
	state     *cluster.State
	pool      events.Resources
	divisions map[division]map[*cluster.Queue]int64
}

// division is that of one resource of a parent's.
type division struct {
	parent *cluster.Queue
	name   corev1.ResourceName
}

// NewShares returns the shares of the state as it is.
func NewShares(state *cluster.State) *Shares {
	return &Shares{state: state, pool: Pool(state, nil), divisions: map[division]map[*cluster.Queue]int64{}}
}

// Of returns a queue's share of each resource that the cluster has. It may be more than the queue asks for.
func (s *Shares) Of(queue *cluster.Queue) (share events.Resources) {
	for _, amount := range s.pool {
		share = append(share, events.Amount{Name: amount.Name, Value: s.Amount(Branch{Queue: queue}, amount.Name)})
	}
	return share
}

// Amount returns a branch's share of one resource.
func (s *Shares) Amount(b Branch, name corev1.ResourceName) int64 {
	queue, parent := b.Queue, b.Queue.Up
	switch {
	case queue.Queue == nil || (parent == nil && queue.Name != events.RootQueue):
		return 0
	case b.Own:
		parent = queue
	case parent == nil:
		return min(s.pool.Get(name), capability(queue, name))
	}
	key := division{parent, name}
	if s.divisions[key] == nil {
		s.divisions[key] = s.divide(parent, name)
	}
	return s.divisions[key][queue]
}

func capability(queue *cluster.Queue, name corev1.ResourceName) int64 {
	if limit, set := queue.Capability.Lookup(name); set {
		return limit
	}
	return math.MaxInt64
}

// demand is how much of a resource a queue and its descendants would use if they could.
func demand(queue *cluster.Queue, name corev1.ResourceName) int64 {
	sum := queue.Used.Get(name) + queue.Asked.Get(name)
	for _, child := range queue.Children {
		sum += demand(child, name)
	}
	return min(sum, capability(queue, name))
}

// party is one of those between which a resource is divided.
type party struct {
	queue                      *cluster.Queue
	guarantee, deserved, limit float64
	weight, demand             float64
	priority                   int32
	// share may be more than the demand; only what is taken of it is missing for the others.
	share float64
}

// divide gives out guarantees, then what is deserved, and then the rest by priority and weight.
// The parent's own gangs are filed under the parent.
func (s *Shares) divide(parent *cluster.Queue, name corev1.ResourceName) map[*cluster.Queue]int64 {
	whole, pool := float64(s.Amount(Branch{Queue: parent}, name)), Pool(s.state, parent).Get(name)
	possible := func(floor events.Resources) float64 {
		if amount := floor.Get(name); amount <= pool {
			return float64(amount)
		}
		return 0
	}
	parties := []*party{{queue: parent, limit: whole, weight: 1, demand: float64(parent.Used.Get(name) + parent.Asked.Get(name))}}
	for _, child := range parent.Children {
		parties = append(parties, &party{
			queue: child, guarantee: possible(child.Guarantee), deserved: possible(child.Deserved), limit: min(whole, float64(capability(child, name))),
			weight: float64(child.Weight), demand: float64(demand(child, name)), priority: child.Priority,
		})
	}
	var asked float64
	for _, p := range parties {
		asked += p.demand
	}
	// If all could have what they ask for, a gang can still lack the right nodes. Those that ask then share the whole.
	if asked <= whole {
		for _, p := range parties {
			if p.demand > 0 {
				p.demand = p.limit
			}
		}
	}
	left := raise(parties, whole, 1, func(p *party) float64 { return p.guarantee })
	left = raise(parties, left, 1, func(p *party) float64 { return p.deserved })
	slices.SortStableFunc(parties, func(a, b *party) int { return cmp.Compare(b.priority, a.priority) })
	for rest := parties; len(rest) > 0; {
		peers := 1
		for peers < len(rest) && rest[peers].priority == rest[0].priority {
			peers++
		}
		left, rest = raise(rest[:peers], left, whole, func(p *party) float64 { return p.weight }), rest[peers:]
	}
	shares := make(map[*cluster.Queue]int64, len(parties))
	for _, p := range parties {
		shares[p.queue] = int64(p.share + roundingSlack)
	}
	return shares
}

// roundingSlack keeps a share of 2.9999999 from becoming 2.
const roundingSlack = 1e-6

// raise lifts every share to level × rate, for the highest level up to most that the amount left allows. It returns what is then left.
func raise(parties []*party, left, most float64, rate func(*party) float64) float64 {
	// What is taken grows linearly with the level, at a slope that changes where a party starts or stops taking.
	type bend struct{ level, slope float64 }
	var bends []bend
	for _, p := range parties {
		if r, end := rate(p), min(p.demand, p.limit); r > 0 && p.share < end {
			bends = append(bends, bend{p.share / r, r}, bend{end / r, -r})
		}
	}
	slices.SortStableFunc(bends, func(a, b bend) int { return cmp.Compare(a.level, b.level) })
	var level, slope float64
	for _, b := range append(bends, bend{level: most}) {
		next := min(b.level, most)
		step := float64((next - level) * slope) // the conversion keeps processors that fuse operations to the same result
		if step > left || (left == 0 && level == 0) {
			level, left = level+left/max(slope, 1), 0
			break
		}
		level, left, slope = next, left-step, slope+b.slope
	}
	for _, p := range parties {
		p.share = max(p.share, min(level*rate(p), p.limit))
	}
	return left
}
