package allocator

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/devices"
	"github.com/muster-scheduler/muster/services/allocator/volumes"
	"github.com/muster-scheduler/muster/shared/cluster"
)

const (
	// claimPatience is how long a gang keeps its room while its claims are made ready.
	claimPatience = 10 * time.Minute
	// firstClaimBackoff lets writes in flight land before their volumes and devices go to others.
	firstClaimBackoff = 2 * time.Second
	// maxClaimBytes keeps a placement within a message.
	maxClaimBytes = 4 << 20
)

// addPreparations adds to the plan what the claims of newly placed pods need. If it cannot, it gives their room back.
func (t *turn) addPreparations(nodes []string) *events.Reason {
	added := preparationsOf(t.unplaced[:len(nodes)], nodes)
	if len(added) == 0 {
		return nil
	}
	all := slices.Concat(t.plan.Claims, added)
	size := len(events.JSON(all))
	if size <= maxClaimBytes {
		t.plan.Claims = all
		return nil
	}
	for i, m := range t.unplaced[:len(nodes)] {
		if nodes[i] != "" {
			t.fleet.Release(nodes[i], m.Needs.Requests, 1)
			for _, c := range m.claims {
				c.Return()
			}
		}
	}
	return &events.Reason{Cause: events.TooLarge, Name: "bytes of claim allocations", Need: size, Have: maxClaimBytes}
}

// preparationsOf lists what the claims of the members that have nodes need. A volume claim that they share is listed once.
func preparationsOf(members []member, nodes []string) (all []events.Preparation) {
	// Claims are written on behalf of a pod, so one that is placed acts for the promised members.
	var proxy types.UID
	var claimed []member
	for i, m := range members {
		if nodes[i] != "" && m.pod != nil {
			proxy = m.pod.UID
		}
		if nodes[i] != "" && len(m.claims) > 0 {
			claimed = append(claimed, m)
		}
	}
	if proxy == "" {
		return nil
	}
	var listed cluster.Set[types.UID]
	for _, m := range claimed {
		for _, c := range m.claims {
			for _, p := range c.Preparations() {
				if m.pod == nil {
					p.Pod = proxy
				}
				if p.Device || !listed.Has(p.Claim.UID) {
					all = append(all, p)
					listed.Add(p.Claim.UID)
				}
			}
		}
	}
	return all
}

// markPreparing keeps back every member of this turn while any claim is not ready. Binds of earlier turns go on.
func (t *turn) markPreparing() {
	if len(t.plan.Claims) == 0 {
		return
	}
	t.plan.Members = slices.Clone(t.plan.Members)
	for i, member := range t.plan.Members {
		if pod := t.gang.Pods[member.Pod]; pod != nil && (pod.Stage == cluster.Waiting || slices.Contains(t.reopened, pod)) {
			t.plan.Members[i].Preparing = true
		}
	}
}

// followClaims waits for the plan's claims. Once all are ready its members are
// placed again, where they were if that still holds, and only then bound.
func (t *turn) followClaims() {
	plan := &t.plan
	ready, fault, node := t.claimProgress()
	deadline := plan.At.Add(claimPatience)
	if plan.Trouble != nil && !plan.Trouble.Since.IsZero() {
		deadline = plan.Trouble.Since.Add(bindPatience) // part of the gang is bound, and idles
	}
	if fault == "" && ready < len(plan.Claims) && !t.state.Now.Before(deadline) {
		fault = "its claims did not become ready in time"
	}
	switch {
	case fault == "" && ready == len(plan.Claims):
		plan.Claims = nil
		plan.Members = slices.DeleteFunc(slices.Clone(plan.Members), func(member events.Assignment) bool {
			if member.Preparing {
				t.reopened = append(t.reopened, t.gang.Pods[member.Pod])
			}
			return member.Preparing
		})
	case fault != "" && !t.binding():
		t.addTrouble(fault, node)
		t.backOff(firstClaimBackoff)
	default:
		t.usesCatalogue = true
		t.why = &events.Reason{Cause: events.ClaimsPending, Have: ready, Need: len(plan.Claims), Spare: t.gang.Admitted() && t.gang.Started()}
		if t.state.Now.Before(deadline) {
			t.waiting.alarms.Set(t.gang, deadline)
		}
	}
}

// claimProgress counts the claims that are ready, or says why the plan has failed, and on which node.
func (t *turn) claimProgress() (ready int, fault, node string) {
	gang, plan := t.gang, &t.plan
	if !gang.Admitted() || gang.Group.UID != plan.Group.UID {
		return 0, "the PodGroup was deleted", ""
	}
	for _, refusal := range t.refusals {
		if refusal.Preparing && slices.Contains(plan.Members, refusal.Assignment) {
			return 0, refusal.Error, refusal.Node
		}
	}
	for _, member := range plan.Members {
		if pod := gang.Pods[member.Pod]; member.Preparing && (pod == nil || pod.Stage != cluster.Assigned) {
			return 0, "a member went while its claims were being made ready", ""
		}
		if member.Preparing && t.state.ExistingNode(member.Node) == nil {
			return 0, "node " + member.Node + " was deleted", member.Node
		}
		t.waiting.watchHold(gang, member.Node)
	}
	for _, p := range plan.Claims {
		var done bool
		if p.Device {
			done, fault = devices.Progress(t.state, p)
		} else {
			done, fault = volumes.Progress(t.state, plan, p)
		}
		if fault != "" {
			return 0, fault, cmp.Or(p.Node, gang.Pods[p.Pod].Assignment.Node)
		}
		if done {
			ready++
		}
	}
	return ready, "", ""
}
