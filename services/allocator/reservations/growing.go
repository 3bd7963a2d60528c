package reservations

import (
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// followGrowth notes whether a gang waits to grow, as one does too that has lost its holds, and reports whether that is news.
func (t *Table) followGrowth(gang *cluster.Gang) (changed bool) {
	was, is := t.growing.Has(gang), gang.WaitsToGrow() || gang.LostItsHolds()
	if delete(t.growing, gang); is {
		t.growing.Add(gang)
	}
	return was != is
}

// outlasts reports whether a gang must not count on the end of a pod, although that is no service. A gang that runs
// cannot wait for its own pods, nor for those of another that waits to grow, which may in turn be waiting for it.
func (t *Table) outlasts(pod *cluster.Pod, gang *cluster.Gang) bool {
	return pod.Location() != "" && !pod.Stays() && !pod.Deleting && (pod.Gang == gang || (len(gang.Used) > 0 && t.growing.Has(pod.Gang)))
}

// outlasting returns all such pods, in no order.
func (t *Table) outlasting(gang *cluster.Gang) (pods []*cluster.Pod) {
	if len(gang.Used) == 0 {
		return nil
	}
	gangs := cluster.Set[*cluster.Gang]{}
	gangs.AddAll(t.growing)
	gangs.Add(gang)
	for other := range gangs {
		for _, pod := range other.Pods {
			if t.outlasts(pod, gang) {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}

// chargedTo sums one resource of the pods that count towards a queue's capability.
func (t *Table) chargedTo(limit quota.Limit, pods []*cluster.Pod) (sum int64) {
	for _, pod := range pods {
		for queue := range t.state.Lineage(pod.Queue()) {
			if queue.Name == limit.Queue {
				sum += pod.Needs.Requests.Get(limit.Resource)
			}
		}
	}
	return sum
}
