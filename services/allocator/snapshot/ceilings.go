package snapshot

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/limits"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/quota"
)

// Limits is the part of the book of guarantees and node-group caps that only looks.
type Limits interface {
	News() limits.News
	Of(*cluster.Gang) []quota.Ceiling
	Ever(quota.Limit) int64
	Owners(quota.Limit) []string
	Budget(*cluster.Gang, events.Resources) string
	Counts(c quota.Ceiling, gang *cluster.Gang, queue, node string) bool
	GivenBack(quota.Ceiling, *cluster.Gang) int64
	Guarantee(*cluster.Queue, corev1.ResourceName) int64
	Wider(a, b *cluster.Queue, name corev1.ResourceName) bool
	Guards(*cluster.Queue) bool
}

// Limits has all that the cycle has assumed and forgotten, as the Ledger does.
func (s *Snapshot) Limits() Limits { return s.limits }

// SetEviction says whether pods can be evicted at all, as they can by default. It holds from the next Refresh.
func (s *Snapshot) SetEviction(on bool) { s.limits.SetEviction(on) }

// Ceilings returns all that limit a gang's problem, the capabilities first, and the reason if its queue takes no new work.
// With no problem, there are only the capabilities.
func (s *Snapshot) Ceilings(gang *cluster.Gang, problem *placement.Problem) (ceilings []quota.Ceiling, closed *events.Reason) {
	if ceilings, closed = s.Ledger().Ceilings(gang.Group.Queue); problem != nil {
		ceilings = append(ceilings, s.fleet.Narrow(s.limits.Of(gang), problem)...)
	}
	return ceilings, closed
}

// Ceiling returns what a limit allows now. One that no longer binds allows anything.
func (s *Snapshot) Ceiling(limit quota.Limit) quota.Ceiling {
	if limit.Kind == quota.Capability {
		return s.Ledger().Ceiling(limit)
	}
	ceiling, binds := s.limits.Ceiling(limit)
	if !binds {
		return quota.Ceiling{Limit: limit, Capability: quota.Unlimited, Left: quota.Unlimited, Own: quota.Unlimited}
	}
	return ceiling
}

// Counts reports whether a pod that takes room does so under a ceiling.
func (s *Snapshot) Counts(c quota.Ceiling, pod *cluster.Pod) bool {
	return s.limits.Counts(c, pod.Gang, pod.Queue(), pod.Location())
}

// Holders lists, in no order, the pods that take room under a ceiling.
func (s *Snapshot) Holders(c quota.Ceiling) []*cluster.Pod {
	pods := s.PodsIn(s.state.Queues[c.Queue])
	if c.Kind == quota.Capability {
		return pods
	}
	return slices.DeleteFunc(pods, func(pod *cluster.Pod) bool { return !s.Counts(c, pod) })
}
