package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/devices"
	"github.com/muster-scheduler/muster/services/allocator/volumes"
	"github.com/muster-scheduler/muster/shared/cluster"
	"github.com/muster-scheduler/muster/shared/core"
	"github.com/muster-scheduler/muster/shared/noderules"
	"github.com/muster-scheduler/muster/shared/reason"
)

const (
	// claimPatience is how long a gang keeps its room while its claims are made ready.
	claimPatience = 10 * time.Minute
	// maxClaimBytes keeps a placement within a message.
	maxClaimBytes = 4 << 20
)

// The first pause lets writes in flight land before their volumes and devices go to others.
var claimBackoff = core.Backoff{First: 2 * time.Second, Most: bindBackoff.Most}

func (p *Plan) addPreparations(added []events.Preparation) *events.Reason {
	if len(added) == 0 {
		return nil
	}
	all := slices.Concat(p.record.Claims, added)
	if size := len(events.JSON(all)); size > maxClaimBytes {
		return &events.Reason{Cause: events.TooLarge, Name: "bytes of claim allocations", Need: size, Have: maxClaimBytes}
	}
	p.record.Claims = all
	return nil
}

// markPreparing keeps back every member of this cycle while any claim is not ready. Binds of earlier cycles go on.
func (p *Plan) markPreparing() {
	if len(p.record.Claims) == 0 {
		return
	}
	p.record.Members = slices.Clone(p.record.Members)
	for i, member := range p.record.Members {
		if p.isAt(member, cluster.Waiting) || slices.Contains(p.Reopened, p.gang.Pods[member.Pod]) {
			p.record.Members[i].Preparing = true
		}
	}
}

// followClaims waits for the plan's claims. Once all are ready its members are
// placed again, where they were if that still holds, and only then bound.
func (p *Plan) followClaims(state *cluster.State) {
	all := len(p.record.Claims)
	ready, fault, node := p.claimProgress(state)
	deadline := p.record.At.Add(claimPatience)
	if trouble := p.record.Trouble; trouble != nil && !trouble.Since.IsZero() {
		deadline = trouble.Since.Add(bindPatience) // part of the gang is bound, and idles
	}
	if fault == "" && ready < all && !p.now.Before(deadline) {
		fault = "its claims did not become ready in time"
	}
	switch {
	case fault == "" && ready == all:
		p.claimsReady()
	case fault != "" && !p.bindsInFlight():
		p.addTrouble(fault, node)
		p.backOff(claimBackoff)
	default:
		p.claims = &events.Reason{Cause: events.ClaimsPending, Have: ready, Need: all, Spare: p.gang.Admitted() && p.gang.Started()}
		p.waitUntil(deadline)
	}
}

// claimProgress counts the claims that are ready, or says why the plan has failed, and on which node.
func (p *Plan) claimProgress(state *cluster.State) (ready int, fault, node string) {
	if !p.gang.Admitted() || p.gang.Group.UID != p.record.Group.UID {
		return 0, "the PodGroup was deleted", ""
	}
	for _, refusal := range p.news.Refusals {
		if refusal.Preparing && slices.Contains(p.record.Members, refusal.Assignment) {
			return 0, refusal.Error, refusal.Node
		}
	}
	for _, member := range p.record.Members {
		if !member.Preparing {
			continue
		}
		if !p.isAt(member, cluster.Assigned) {
			return 0, "a member went while its claims were being made ready", ""
		}
		if fault := faultOf(state.ExistingNode(member.Node), p.gang.Pods[member.Pod]); fault != "" {
			return 0, "node " + member.Node + " " + fault, member.Node
		}
	}
	for _, claim := range p.record.Claims {
		var done bool
		if claim.Device {
			done, fault = devices.Progress(state, claim)
		} else {
			done, fault = volumes.Progress(state, &p.record, claim)
		}
		if fault != "" {
			return 0, fault, cmp.Or(claim.Node, p.gang.Pods[claim.Pod].Assignment.Node)
		}
		if done {
			ready++
		}
	}
	return ready, "", ""
}

// faultOf says why a pod may no longer go to its node, or is empty.
func faultOf(node *cluster.Node, pod *cluster.Pod) string {
	if node == nil {
		return "was deleted"
	}
	if symptom := node.Suspicion.Avoided(); symptom != nil && !noderules.Braves(pod.Needs.Rules) {
		return reason.Symptom(symptom)
	}
	return ""
}
