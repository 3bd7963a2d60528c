package quota

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// unlimited is the capability of a queue that sets none.
const unlimited = math.MaxInt64

// Shares says how much of a pool each queue is entitled to. A queue may use more, and then it can be reclaimed from.
// Each resource is divided by itself, when first asked about. The answers hold until the state changes.
type Shares struct {
	state     *cluster.State
	pool      Pool
	most      map[*cluster.Queue]events.Resources
	divisions map[division]map[*cluster.Queue]int64
}

// division is that of one resource of a parent's.
type division struct {
	parent *cluster.Queue
	name   corev1.ResourceName
}

// NewShares returns the shares of the state as it is.
func NewShares(state *cluster.State, pool Pool) *Shares {
	return &Shares{state: state, pool: pool, most: map[*cluster.Queue]events.Resources{}, divisions: map[division]map[*cluster.Queue]int64{}}
}

// Used returns how much of one resource of the pool a branch uses, with the charges.
func (s *Shares) Used(b Branch, name corev1.ResourceName) int64 {
	return s.pool.Used(b).Get(name) + s.pool.Charged(b).Get(name)
}

// Of returns a queue's share of each resource that the pool has. It may be more than the queue asks for.
func (s *Shares) Of(queue *cluster.Queue) (share events.Resources) {
	for _, amount := range s.pool.Capacity() {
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
		return min(s.pool.Capacity().Get(name), s.limit(queue, name))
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
	return unlimited
}

func (s *Shares) limit(queue *cluster.Queue, name corev1.ResourceName) int64 {
	return leftFor(s.pool, queue, name, capability(queue, name))
}

// Figure returns how much of a branch's guarantee, or of what it deserves, is left for the pool.
func (s *Shares) Figure(b Branch, name corev1.ResourceName, tier Tier) int64 {
	queue := b.Queue
	if b.Own || queue.Queue == nil {
		return 0
	}
	if figures(queue)[tier].Get(name) == 0 {
		return 0
	}
	if _, known := s.most[queue.Up]; !known {
		s.most[queue.Up] = Most(s.state, queue.Up)
	}
	return leftFor(s.pool, queue, name, figure(s.state, queue, name, tier, s.most[queue.Up].Get(name)))
}

// demand is how much of a resource a queue and its descendants would use if they could.
func (s *Shares) demand(queue *cluster.Queue, name corev1.ResourceName) int64 {
	sum := s.ownDemand(queue, name)
	for _, child := range queue.Children {
		sum += s.demand(child, name)
	}
	return min(sum, s.limit(queue, name))
}

func (s *Shares) ownDemand(queue *cluster.Queue, name corev1.ResourceName) int64 {
	b := Branch{Queue: queue, Own: len(queue.Children) > 0}
	return s.pool.Used(b).Get(name) + s.pool.Asked(b).Get(name)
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
	whole := float64(s.Amount(Branch{Queue: parent}, name))
	parties := []*party{{queue: parent, limit: whole, weight: 1, demand: float64(s.ownDemand(parent, name))}}
	for _, child := range parent.Children {
		b := Branch{Queue: child}
		parties = append(parties, &party{
			queue: child, guarantee: float64(s.Figure(b, name, UnderGuarantee)), deserved: float64(s.Figure(b, name, UnderDeserved)),
			limit: min(whole, float64(s.limit(child, name))), weight: float64(child.Weight), demand: float64(s.demand(child, name)), priority: child.Priority,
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
