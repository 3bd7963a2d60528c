package quota

import (
	"iter"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// Branch is a queue with its descendants. With Own it is the gangs of a
// queue that also has children; they compete like one more child, of weight 1.
type Branch struct {
	Queue *cluster.Queue
	Own   bool
}

func (b Branch) recorded() events.Resources {
	if b.Own {
		return b.Queue.Used
	}
	return b.Queue.Total.Used
}

// Branches yields those that a queue's gangs belong to, from the lowest up to the one just below the fork, which may be nil.
func Branches(queue, fork *cluster.Queue) iter.Seq[Branch] {
	return func(yield func(Branch) bool) {
		if queue != nil && len(queue.Children) > 0 && !yield(Branch{queue, true}) {
			return
		}
		for above := queue; above != fork && above != nil; above = above.Up {
			if !yield(Branch{Queue: above}) {
				return
			}
		}
	}
}

// Fork returns the lowest queue that holds both, or nil.
func Fork(a, b *cluster.Queue) *cluster.Queue {
	for ; a != nil; a = a.Up {
		for above := b; above != nil; above = above.Up {
			if above == a {
				return a
			}
		}
	}
	return nil
}
