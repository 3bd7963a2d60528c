package explain

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/internal/ref"
	"github.com/muster-scheduler/muster/internal/trial"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// runsWithoutGroup reports whether a gang's pods have outlasted its PodGroup, and none waits for a new one.
func runsWithoutGroup(gang *cluster.Gang) bool {
	return gang.Group == nil && gang.Tally.Unbound() == 0 && gang.Tally[cluster.Bound] > 0
}

func withoutGroup(gang *cluster.Gang) string {
	if gang.Queue() == "" {
		return "It has no PodGroup, and its pods run on."
	}
	return fmt.Sprintf("It has no PodGroup. Its pods run on, and stay charged to queue %q.", gang.Queue())
}

// orphansOf lists, in no order, the gangs with no PodGroup that a queue and its descendants are charged for.
func orphansOf(queue *cluster.Queue) (gangs []*cluster.Gang) {
	for gang := range queue.Orphans {
		gangs = append(gangs, gang)
	}
	for _, child := range queue.Children {
		gangs = append(gangs, orphansOf(child)...)
	}
	return gangs
}

const isAheadThere = "waits for the same quota, and goes first"

// whyNotThere says what keeps a gang out of the queue that its PodGroup names, or is empty.
func whyNotThere(c *trial.Cluster, gang *cluster.Gang) string {
	switch why, first := c.WhyNotMoved(gang); {
	case first != nil:
		return fmt.Sprintf("A gang that comes before it in queue %q waits for the quota that it would take.", gang.Destination())
	case why != nil:
		return ref.NamerFor(c.State, gang.Key.Namespace).Message(why)
	}
	return ""
}

// moveBlockers lists who is in the way there.
func moveBlockers(c *trial.Cluster, gang *cluster.Gang) (blockers []Blocker) {
	switch why, first := c.WhyNotMoved(gang); {
	case first != nil:
		blockers = append(blockers, blocker(first, isAheadThere))
	case why != nil:
		_, blockers = obstaclesOf(c, gang, why)
	}
	return blockers
}

// towardsMove lists the remedies for NotMoved.
func (s *search) towardsMove(why *events.Reason) []remedy {
	back := single(s.editGroup("put it back in queue "+why.Detail, fmt.Sprintf(`{"queue":%s}`, events.JSON(why.Detail)),
		func(group *events.PodGroup) { group.Queue = why.Detail }))
	there, _ := s.WhyNotMoved(s.gang())
	if there == nil {
		return []remedy{s.await(moveBlockers(s.Cluster, s.gang())), back}
	}
	return append(s.remedies(there), back)
}

// brought is what a gang would bring with it to the queue that its PodGroup names.
func brought(gang *cluster.Gang, name corev1.ResourceName) int64 {
	if gang.Destination() == "" {
		return 0
	}
	return gang.Used.Get(name)
}
