package placement

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
)

// Drain gives a node the free room that it will have once its pods have ended, but for those that stay for good.
func (f *Fleet) Drain(name string) (undo func()) {
	n := f.nodes[name]
	gain := n.atHorizon(make(vector, len(n.free)))
	for column := range gain {
		gain[column] -= n.free[column]
	}
	add := func(sign int64) {
		for column, amount := range gain {
			n.free[column] += sign * amount
		}
		f.touch(n)
		clear(f.failures)
	}
	add(+1)
	return func() { add(-1) }
}

// Keep counts a pod that would end by itself among those that stay for good.
func (f *Fleet) Keep(name string, requests events.Resources) (undo func()) {
	n := f.nodes[name]
	if n == nil {
		return func() {}
	}
	f.adjust(n, n.horizon, requests, -1)
	return func() { f.adjust(n, n.horizon, requests, +1) }
}

// atHorizon writes what will be free, and not reserved, once the pods that end by themselves have ended.
func (n *node) atHorizon(into vector) vector {
	for column := range n.horizon {
		into[column] = n.horizon[column] - n.reserved[column]
	}
	return into[:len(n.horizon)]
}

// prospect is a node that will have more room.
type prospect struct {
	*node
	// gain is how many more pods of the shape it will take.
	gain int
	// wait is the largest part of its requests that the next of them lacks, and pods how many pods the node has that will end.
	wait float64
	pods int64
}

func (p prospect) compare(other prospect) int {
	if p.wait != other.wait || p.pods != other.pods {
		return cmp.Or(cmp.Compare(p.wait, other.wait), cmp.Compare(p.pods, other.pods))
	}
	return strings.Compare(p.fact.Name, other.fact.Name)
}

// Prospects returns the nodes that will soonest have room for so many more pods. If other
// pods have kept the gang off some node, those that have room already count too.
func (p *Probe) Prospects(count int, repelled bool) (nodes []string) {
	s, verdicts := p.sized(), p.verdicts()
	pods, scratch := p.fleet.columns[corev1.ResourcePods], make(vector, len(p.fleet.columns))
	var best []prospect
	var worst *prospect // of the best, once there are enough of them
	for _, n := range p.fleet.slots {
		if verdicts[n.slot].Obstacle != nil {
			continue
		}
		now := s.fitInto(n.free, plenty)
		next := prospect{node: n, pods: n.horizon.at(pods) - n.reserved.at(pods) - n.free.at(pods)}
		if now == 0 || !repelled {
			next.wait = s.partLacking(n.free, now+1)
		}
		if (worst != nil && next.compare(*worst) > 0) || next.pods <= 0 {
			continue
		}
		next.gain = s.fitInto(n.atHorizon(scratch), plenty) - now
		if repelled && now > 0 {
			next.gain = 1
		}
		if next.gain > 0 {
			best = append(best, next)
		}
		if len(best) > 2*count {
			slices.SortFunc(best, prospect.compare)
			best, worst = best[:count], new(best[count-1])
		}
	}
	slices.SortFunc(best, prospect.compare)
	for i := 0; i < len(best) && count > 0; i++ {
		nodes = append(nodes, best[i].fact.Name)
		count -= best[i].gain
	}
	return nodes
}

// partLacking is the largest part of one pod's requests that is missing for so many to fit.
func (s *shape) partLacking(free vector, count int) (part float64) {
	for _, d := range s.demand {
		part = max(part, float64(int64(count)*d.amount-free.at(d.column))/float64(d.amount))
	}
	return part
}
