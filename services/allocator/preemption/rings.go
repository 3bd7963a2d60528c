package preemption

import (
	"fmt"
	"hash/crc32"
	"time"

	scheduling "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/restraints"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// From its second setback on, a gang pauses before it evicts again. Twice the longest pause without a setback, and they are forgotten.
var setbackBackoff = core.Backoff{First: time.Minute, Most: 12 * time.Hour}

// rings breaks rings of evictions. Each eviction has its grounds, but whole gangs overshoot
// shares, so that a preemption can open a queue to a reclaim which restores what was before.
type rings struct {
	state      *cluster.State
	restraints *restraints.Book
	// groups and site are the parts of the checksum, or 0 until they are next needed. Site is the nodes and queues, which seldom change.
	groups, site uint32
	denied       time.Time
}

func (r *rings) observe(changes *cluster.Changes) {
	if changes.Turnover {
		r.groups = 0
	}
	if changes.NodeFacts || changes.QueuePolicy {
		r.site = 0
	}
}

// checksum covers what only the world outside can change: the gangs that have arrived and not ended, the nodes and the queues.
// It leaves out names and labels, so that an anonymized log replays alike.
func (r *rings) checksum() uint32 {
	if r.groups == 0 {
		for _, gang := range r.state.Gangs {
			if gang.Group != nil && !gang.InPhase(scheduling.PodGroupCompleted) {
				r.groups += sum(gang.Group.UID)
			}
		}
	}
	if r.site == 0 {
		for _, node := range r.state.Nodes {
			if node.Node != nil {
				r.site += sum(node.UID, node.Allocatable, node.Cordoned, len(node.Labels), len(node.Taints))
			}
		}
		for _, q := range r.state.Queues {
			if q.Open() {
				r.site += sum(q.UID, q.Capability, q.Guarantee, q.Deserved, q.Weight, q.Priority, q.Unreclaimable, len(q.Children))
			}
		}
	}
	return r.groups + r.site
}

func sum(values ...any) uint32 { return crc32.ChecksumIEEE(fmt.Append(nil, values...)) }

// setBack counts against a gang that has evicted an eviction that it suffers, or room that it freed and lost.
func (r *rings) setBack(gang *cluster.Gang) {
	restraint := r.restraints.Of(gang)
	if !restraint.Preempted {
		return
	}
	if r.state.Now.Sub(restraint.SetBackAt) > 2*setbackBackoff.Most {
		restraint.Setbacks = 0
	}
	restraint.Setbacks, restraint.SetBackAt, restraint.Cluster = restraint.Setbacks+1, r.state.Now, r.checksum()
	r.restraints.Set(gang, restraint)
}

func (r *rings) noteEviction(gang *cluster.Gang, victims []events.Victim) {
	for _, victim := range victims {
		if victim.Grounds != events.Released {
			r.setBack(r.state.Gangs[victim.Group.Key()])
		}
	}
	if restraint := r.restraints.Of(gang); !restraint.Preempted {
		restraint.Preempted = true
		r.restraints.Set(gang, restraint)
	}
}

// trusts reports whether a gang may evict. After two setbacks that takes a change from outside, so evictions stop when those do.
func (r *rings) trusts(gang *cluster.Gang) bool {
	restraint := r.restraints.Of(gang)
	if restraint.Setbacks < 2 {
		return true
	}
	if until := restraint.SetBackAt.Add(setbackBackoff.After(restraint.Setbacks - 1)); r.state.Now.Before(until) {
		r.denied = core.Earlier(r.denied, until)
		return false
	}
	return restraint.Cluster != r.checksum()
}

// Denied returns the first time at which a gang that has been told to pause since the last call may evict again, or zero.
func (e *Evictions) Denied() (at time.Time) {
	at, e.rings.denied = e.rings.denied, time.Time{}
	return at
}
