package allocator

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// member is one to be placed: a pod, or else one of those that a hold stands for.
type member struct {
	placement.Member
	pod  *cluster.Pod
	hold *events.Hold
	// claims are the same as Member.Claims.
	claims []claims
}

type claims interface {
	placement.Claims
	Preparations() []events.Preparation
}

// gatherPods returns the pods that can be placed now, best first, and those
// that a claim keeps back. It notes the reason of the first of those.
func (t *turn) gatherPods() (members []member, keptBack []*cluster.Pod) {
	pods := slices.Clone(t.reopened)
	if t.gang.Tally[cluster.Waiting] > 0 {
		for _, pod := range t.gang.Pods {
			if pod.Stage == cluster.Waiting {
				pods = append(pods, pod)
			}
		}
	}
	slices.SortFunc(pods, func(a, b *cluster.Pod) int {
		if a.Rank != b.Rank {
			return cmp.Compare(b.Rank, a.Rank)
		}
		if order := t.topology.Order(a.Role) - t.topology.Order(b.Role); order != 0 {
			return order
		}
		return byName(a, b)
	})
	members = make([]member, 0, len(pods))
	for _, pod := range pods {
		m := member{Member: placement.Member{Template: &pod.Template, Shape: pod.Shape, Priority: pod.Rank}, pod: pod}
		if pod.Assignment.Preparing {
			m.Prefer = pod.Assignment.Node
		}
		if why := t.resolveClaims(&m, pod.UID); why != nil {
			t.claimFault = cmp.Or(t.claimFault, why)
			keptBack = append(keptBack, pod)
			continue
		}
		members = append(members, m)
	}
	return members, keptBack
}

// byName puts worker-2 before worker-10, so that neighbouring ranks share nodes and low ranks start first.
func byName(a, b *cluster.Pod) int {
	if len(a.Name) != len(b.Name) {
		return len(a.Name) - len(b.Name)
	}
	if order := strings.Compare(a.Name, b.Name); order != 0 {
		return order
	}
	return cmp.Compare(a.UID, b.UID)
}

func (t *turn) resolveClaims(m *member, id types.UID) *events.Reason {
	add := func(c claims, why *events.Reason) *events.Reason {
		if why == nil {
			m.claims = append(m.claims, c)
			m.Claims = append(m.Claims, c)
		}
		return why
	}
	hasDevices := m.pod != nil && len(m.pod.Devices) > 0
	if len(m.Volumes) == 0 && !hasDevices {
		return nil
	}
	if !t.claimsBegun {
		t.claimsBegun = true
		t.beginClaims()
	}
	t.usesCatalogue = true
	t.stalePods.Add(id)
	if len(m.Volumes) > 0 {
		if why := add(t.volumes.Resolve(id, t.gang.Key.Namespace, m.Volumes)); why != nil {
			return why
		}
	}
	if hasDevices {
		return add(t.devices.Resolve(m.pod.Pod))
	}
	return nil
}

// promise returns the members that a hold stands for. They prefer the nodes that it had.
func promise(hold *events.Hold) []member {
	members := make([]member, hold.Count)
	shape := cluster.ShapeOf(&hold.Needs)
	for i := range members {
		members[i] = member{Member: placement.Member{Template: &hold.Template, Shape: shape}, hold: hold}
		if i < len(hold.Nodes) {
			members[i].Prefer = hold.Nodes[i]
		}
	}
	hold.Nodes = nil
	return members
}

// inherit makes pods prefer the nodes that were held for their roles.
func inherit(members []member, holds []*events.Hold) {
	for _, hold := range holds {
		nodes := hold.Nodes
		for i := 0; i < len(members) && len(nodes) > 0; i++ {
			if m := &members[i]; m.Role == hold.Role && m.Prefer == "" {
				m.Prefer, nodes = nodes[0], nodes[1:]
			}
		}
	}
}
