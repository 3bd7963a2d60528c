package quota

import (
	"cmp"
	"slices"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Tier is how strong a queue's claim to more is.
type Tier int

// The tiers, strongest first.
const (
	UnderGuarantee Tier = iota
	UnderDeserved
	ByWeight
)

// figures returns a queue's, by tier.
func figures(queue *cluster.Queue) [ByWeight]events.Resources {
	return [...]events.Resources{UnderGuarantee: queue.Guarantee, UnderDeserved: queue.Deserved}
}

// Standing orders a queue among its siblings.
type Standing struct {
	Tier     Tier
	Priority int32
	// Use is the largest part that it has of any scarce resource: of its guarantee, of what it deserves, or of the whole by its weight.
	Use float64
}

// Compare is negative if s comes first.
func (s Standing) Compare(other Standing) int {
	return cmp.Or(s.CompareRank(other), cmp.Compare(s.Use, other.Use))
}

// CompareRank leaves out the use, which changes with every pod.
func (s Standing) CompareRank(other Standing) int {
	return cmp.Or(cmp.Compare(s.Tier, other.Tier), cmp.Compare(other.Priority, s.Priority))
}

// Scales weigh queues against each other, within a pool. They hold until the state changes.
type Scales struct {
	ledger       *Ledger
	pool         Pool
	scarce, most map[*cluster.Queue]events.Resources
}

// NewScales returns scales that count the ledger's charges.
func NewScales(ledger *Ledger, pool Pool) *Scales {
	return &Scales{ledger: ledger, pool: pool, most: map[*cluster.Queue]events.Resources{}, scarce: map[*cluster.Queue]events.Resources{}}
}

// Scarce returns the contended resources that a queue could have, or else all of them.
// Queues are weighed by these alone, so that using what nobody lacks costs no turn.
func (s *Scales) Scarce(queue *cluster.Queue) events.Resources {
	scarce, known := s.scarce[queue]
	if known {
		return scarce
	}
	if scarce = Contended(s.pool, queue); scarce == nil {
		scarce = slices.DeleteFunc(mostIn(s.pool, queue), func(amount events.Amount) bool { return amount.Value == 0 })
	}
	s.scarce[queue] = scarce
	return scarce
}

// Standing returns that of a branch among its siblings.
func (s *Scales) Standing(b Branch) Standing {
	queue, used := b.Queue, s.pool.Used(b)
	if charged := s.pool.Charged(b); len(charged) > 0 {
		used = used.Plus(charged, 1)
	}
	if b.Own || queue.Queue == nil {
		return Standing{Tier: ByWeight, Use: Dominant(used, s.Scarce(queue))}
	}
	scarce := s.Scarce(queue.Up)
	for tier := range figures(queue) {
		if use, applies := s.partOf(b, Tier(tier), scarce); applies && use < 1 {
			return Standing{Tier(tier), queue.Priority, use}
		}
	}
	return Standing{ByWeight, queue.Priority, Dominant(used, scarce) / float64(queue.Weight)}
}

// partOf returns the largest part of a tier's figures that is used, on any nodes.
// It leaves out one for a resource that the queue's waiting pods do not want.
func (s *Scales) partOf(b Branch, tier Tier, scarce events.Resources) (part float64, applies bool) {
	parent, asked := b.Queue.Up, b.Queue.Total.Asked
	for _, amount := range figures(b.Queue)[tier] {
		if _, known := s.most[parent]; !known {
			s.most[parent] = Most(s.ledger.state, parent)
		}
		amount.Value = figure(s.ledger.state, b.Queue, amount.Name, tier, s.most[parent].Get(amount.Name))
		if amount.Value > 0 && scarce.Get(amount.Name) > 0 {
			part = max(part, float64(s.ledger.Amount(b, amount.Name))/float64(amount.Value))
			applies = applies || len(asked) == 0 || asked.Get(amount.Name) > 0
		}
	}
	return part, applies
}

// Dominant returns the largest part that is used of any resource of a whole.
func Dominant(used, whole events.Resources) (part float64) {
	for _, amount := range whole {
		part = max(part, float64(used.Get(amount.Name))/float64(amount.Value))
	}
	return part
}

// AtFork returns the standings of two different queues' branches, where their lineages part.
func (s *Scales) AtFork(a, b *cluster.Queue) (ofA, ofB Standing) {
	fork := Fork(a, b)
	top := func(queue *cluster.Queue) (top Branch) {
		for branch := range Branches(queue, fork) {
			top = branch
		}
		return top
	}
	return s.Standing(top(a)), s.Standing(top(b))
}
