package plan

import (
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
)

// bindPatience is how long after the first refusal a gang may stay partly bound.
const bindPatience = 30 * time.Second

var bindBackoff = core.Backoff{First: 10 * time.Second, Most: 5 * time.Minute}

// bindsInFlight reports whether any bind may yet land. Its room must not be given up.
func (p *Plan) bindsInFlight() bool {
	if p.state != PreBinding {
		return p.gang.Tally[cluster.Assigned] > len(p.Reopened)
	}
	return slices.ContainsFunc(p.record.Members, func(member events.Assignment) bool { return !member.Preparing && p.isAt(member, cluster.Assigned) })
}

func (p *Plan) isAt(member events.Assignment, stage cluster.Stage) bool {
	pod := p.gang.Pods[member.Pod]
	return pod != nil && pod.Stage == stage
}

func (p *Plan) takeRefusal(refusal *events.Refusal) {
	at := slices.Index(p.record.Members, refusal.Assignment)
	if at < 0 || p.state.GaveUp() || refusal.Preparing || !p.isAt(refusal.Assignment, cluster.Assigned) {
		return
	}
	p.Reopened = append(p.Reopened, p.gang.Pods[refusal.Pod])
	p.record.Members = slices.Delete(slices.Clone(p.record.Members), at, at+1)
	p.bindFailed(refusal.Error, refusal.Node)
}

// followOrphan is for a plan whose PodGroup has gone. Only the binds in flight are left to wait for.
func (p *Plan) followOrphan() {
	if p.bindsInFlight() {
		p.state, p.record.Trouble = Binding, nil
	} else {
		p.finish(false)
	}
}

// followRetry ends with the gang whole, or else, when patience runs out, with a back-off.
func (p *Plan) followRetry() {
	switch {
	case (p.gang.Started() || p.hasRepaired()) && !p.bindsInFlight() && len(p.Reopened) == 0:
		p.finish(false)
	case p.waitUntil(p.record.Trouble.Since.Add(bindPatience)):
	case p.bindsInFlight():
		p.patienceEnded()
	default:
		p.backOff(bindBackoff)
	}
}

// hasRepaired reports whether the members that the plan has bound give a growing gang back its former minimum.
func (p *Plan) hasRepaired() bool {
	var bound []*cluster.Pod
	for _, member := range p.record.Members {
		if p.isAt(member, cluster.Bound) {
			bound = append(bound, p.gang.Pods[member.Pod])
		}
	}
	return p.gang.Growing() && p.gang.LackingOfFormer(cluster.Tally.Placed).Met() && !p.gang.LackingOfFormer(cluster.Tally.Placed, bound...).Met()
}

func (p *Plan) followBackoff() {
	isBound := func(member events.Assignment) bool { return p.isAt(member, cluster.Bound) }
	switch {
	case len(p.record.Claims) > 0:
		// Volumes and devices are kept until the writes that were in flight have landed. Recording their end brings another turn.
		if !p.waitUntil(p.record.At.Add(claimBackoff.First)) {
			p.record.Claims = nil
		}
	case p.waitUntil(p.record.Trouble.BackoffUntil):
	case p.state == RollingBack && !p.gang.Started() && slices.ContainsFunc(p.record.Members, isBound): // the rollback is not done yet
	default:
		p.finish(true)
	}
}
