package placement

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Foresee says where a gang that has just failed will fit soonest as pods end, or returns nil if it never will.
// It empties the most promising nodes, more of them after each failure. vacate takes a node's
// passing pods out of the census; the caller puts them back. work counts the nodes looked at.
func (f *Fleet) Foresee(problem *Problem, failure *Failure, vacate func(node string)) (nodes []string, work int) {
	emptied := map[*node]vector{}
	defer func() {
		for n, free := range emptied {
			copy(n.free, free)
			f.touch(n)
		}
		clear(f.failures)
	}()
	for tries := 0; failure.OverQuota == nil; tries++ {
		work += len(f.slots)
		more := f.NewProbe(&failure.Stuck.Needs, problem.Groups).prospects(max(1, failure.Need-failure.Placed)<<min(tries, 20), failure.Concerns != nil, emptied)
		if len(more) == 0 {
			break
		}
		for _, n := range more {
			emptied[n] = slices.Clone(n.free)
			n.atHorizon(n.free)
			f.touch(n)
			vacate(n.fact.Name)
		}
		clear(f.failures)
		result := f.Try(problem)
		if failure = result.Failure; failure == nil {
			return result.Nodes, work
		}
	}
	return nil, work
}

// atHorizon writes what will be free, and not reserved, once the passing pods have ended.
func (n *node) atHorizon(into vector) vector {
	for column := range n.horizon {
		into[column] = n.horizon[column] - n.reserved[column]
	}
	return into[:len(n.horizon)]
}

// prospect is a node that will have more room.
type prospect struct {
	*node
	// gain is for how many more pods. wait is the largest part of its requests that the next of them lacks.
	gain int
	wait float64
	pods int64
}

func (p prospect) compare(other prospect) int {
	if p.wait != other.wait || p.pods != other.pods {
		return cmp.Or(cmp.Compare(p.wait, other.wait), cmp.Compare(p.pods, other.pods))
	}
	return strings.Compare(p.fact.Name, other.fact.Name)
}

// prospects returns the nodes that will soonest have room for so many more pods. If other
// pods have kept the gang off some node, those that have room already count too.
func (p *Probe) prospects(count int, repelled bool, emptied map[*node]vector) (nodes []*node) {
	s, verdicts := p.sized(), p.verdicts()
	pods, scratch := p.fleet.columns[corev1.ResourcePods], make(vector, len(p.fleet.columns))
	var best []prospect
	var worst *prospect // of the best, once there are enough of them
	for _, n := range p.fleet.slots {
		if verdicts[n.slot].obstacle != nil {
			continue
		}
		now := s.fitInto(n.free, plenty)
		next := prospect{node: n, pods: n.horizon.at(pods) - n.reserved.at(pods) - n.free.at(pods)}
		if now == 0 || !repelled {
			next.wait = s.partLacking(n.free, now+1)
		}
		if (worst != nil && next.compare(*worst) > 0) || next.pods <= 0 || emptied[n] != nil {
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
		nodes = append(nodes, best[i].node)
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
