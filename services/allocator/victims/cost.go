package victims

import (
	"cmp"
	"slices"
	"time"
)

// class is how grave it is to lose a pod. Priorities count only among queues that are equally exposed,
// since a queue that loses what is its own would take the same from the one that was spared.
type class struct {
	exposure exposure
	Priority int32
	Whole    bool
	// slow is set if a pod has a long grace period.
	slow bool
}

func (c class) compare(other class) int {
	switch {
	case c.exposure != other.exposure:
		return cmp.Compare(c.exposure, other.exposure)
	case c.Priority != other.Priority:
		return cmp.Compare(c.Priority, other.Priority)
	case c.Whole != other.Whole:
		return graver(c.Whole)
	case c.slow != other.slow:
		return graver(c.slow)
	}
	return 0
}

func graver(is bool) int {
	if is {
		return 1
	}
	return -1
}

// Cost is what an eviction loses, the gravest first.
type Cost struct {
	// size is how much of the contested resources goes. It is zero unless the picker is Frugal.
	size float64
	class
	// Pods is how many go, for each unit of what they free.
	Pods float64
	// Since is when the work that is lost began.
	Since time.Time
}

// Compare is negative if c is cheaper.
func (c Cost) Compare(other Cost) int {
	switch {
	case c.size != other.size:
		return cmp.Compare(c.size, other.size)
	case c.class != other.class:
		return c.compare(other.class)
	case c.Pods != other.Pods:
		return cmp.Compare(c.Pods, other.Pods)
	}
	return other.Since.Compare(c.Since)
}

// Plus returns the cost of both: the graver class, the sum of the pods, and the earlier start. Zero is the cost of nothing.
func (c Cost) Plus(other Cost) Cost {
	if c == (Cost{}) {
		return other
	}
	if c.compare(other.class) < 0 {
		c.class = other.class
	}
	if other.Since.Before(c.Since) {
		c.Since = other.Since
	}
	c.size, c.Pods = c.size+other.size, c.Pods+other.Pods
	return c
}

// Loss is the cost of a whole plan. It only grows as units are taken.
type Loss struct {
	// pods has the class of each, the gravest first. A queue counts as exposed as it was before the plan.
	pods  []class
	gangs int
	// deepest is the least exposure that any queue had when it lost a unit.
	deepest exposure
}

// Loss returns that of the units that are taken.
func (p *Picker) Loss() (loss Loss) {
	p.offers++
	for _, unit := range p.taken {
		v := unit.victim
		each := class{Priority: v.priority, Whole: v.broken}
		if v.rival != nil {
			each.exposure = v.rival.first
		}
		for _, pod := range unit.Pods {
			each.slow = pod.SlowToStop
			loss.pods = append(loss.pods, each)
		}
		if v.offer != p.offers {
			v.offer = p.offers
			loss.gangs++
		}
		loss.deepest = max(loss.deepest, unit.exposure)
	}
	slices.SortFunc(loss.pods, func(a, b class) int { return b.compare(a) })
	return loss
}

// Less reports whether a plan is better than another. It has fewer pods in the gravest class in which they
// differ, or else fewer gangs, and it takes no queue further down to get there.
func (l Loss) Less(other Loss) bool {
	return l.deepest <= other.deepest && cmp.Or(slices.CompareFunc(l.pods, other.pods, class.compare), cmp.Compare(l.gangs, other.gangs)) < 0
}
