package placement

import (
	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Batch is a number of members that can stand in for each other.
type Batch struct {
	Role     string
	Needs    *events.Needs
	Priority int32
	Count    int
	// Required members must all be placed, on top of the minimum.
	Required bool
	// Prefer names a node to try first.
	Prefer string
}

// Problem is a gang's unplaced members, and what bounds their placement.
type Problem struct {
	// Batches come in order of priority, highest first; that order also breaks ties.
	Batches []Batch
	Minimum cluster.Minimum
	// Quota limits the sum of each resource that it lists.
	Quota events.Resources
	// Avoid lists nodes that must not be used.
	Avoid []string

	Topology *Topology
	// Residents are the members that have a node already, for Topology to take into account.
	Residents []Resident
}

// Resident is a placed member.
type Resident struct{ Role, Node string }

// Layout lists, for each batch of a problem, the node of each member that was placed.
type Layout [][]string

// Failure says where an attempt stopped.
type Failure struct {
	// Placed is how many members had room, and Batch is the index of one that had none.
	Placed, Batch int
	// Obstacles say what kept that member off each node.
	Obstacles []events.Obstacle
	// OverQuota is set instead if the quota stopped it, to how much of the resource was needed.
	OverQuota *events.Amount
	// QuotaBit is set if the quota turned any member away.
	QuotaBit bool
}

// PlaceMinimum takes room for the minimum and the required members, or for none.
func (f *Fleet) PlaceMinimum(problem *Problem) (Layout, *Failure) {
	a := f.newAttempt(problem)
	if need := a.leastOverQuota(); need != nil {
		return nil, &Failure{OverQuota: need, QuotaBit: true}
	}
	// Task topology is a preference: it must not keep a gang from running.
	if a.Topology != nil {
		if a.greedy(a.batches, a.spread) {
			return a.layout(), nil
		}
		a.undo()
	}
	if a.greedy(a.batches, a.pack) {
		return a.layout(), nil
	}
	failure := a.diagnose(a.stuck())
	a.undo()
	if a.hasChoice() {
		// Members of high priority may be in the way of a minimum that smaller ones can make.
		if a.greedy(a.cheapestFirst(), a.pack) {
			return a.layout(), nil
		}
		a.undo()
	}
	failure.QuotaBit = a.quotaBit
	return nil, failure
}

// PlaceSpares takes room for as many members as fit, by priority. The failure, if any, concerns the first that does not.
func (f *Fleet) PlaceSpares(problem *Problem) (Layout, *Failure) {
	a := f.newAttempt(problem)
	place := a.pack
	if a.Topology != nil {
		place = a.spread
	}
	for _, b := range a.batches {
		b.wanted = b.Count
	}
	for _, b := range a.batches {
		place(b, b.Count)
	}
	for _, b := range a.batches {
		if b.placed < b.Count {
			return a.layout(), a.diagnose(b)
		}
	}
	return a.layout(), nil
}
