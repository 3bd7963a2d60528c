package snapshot

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/muster-scheduler/muster/events"
	"github.com/muster-scheduler/muster/services/allocator/placement"
	"github.com/muster-scheduler/muster/shared/cluster"
)

// HasClaims reports whether the member needs volumes or devices.
func (m *Member) HasClaims() bool { return len(m.Volumes) > 0 || m.hasDevices() }

func (m *Member) hasDevices() bool { return m.Pod != nil && len(m.Pod.Devices) > 0 }

// ResolveClaims gives a member that HasClaims its Claims, or returns the reason why one can be used on no node yet.
// serial tells apart a gang's members that have no pods.
func (s *Snapshot) ResolveClaims(gang *cluster.Gang, m *Member, serial int) (why *events.Reason) {
	s.beginClaims()
	id := holdID(gang, -1-serial)
	if m.Pod != nil {
		id = m.Pod.UID
	}
	s.stalePods.Add(id)
	add := func(claims placement.Claims, fault *events.Reason) {
		if why = fault; why == nil {
			m.Claims = append(m.Claims, claims)
		}
	}
	if len(m.Volumes) > 0 {
		add(s.volumes.Resolve(id, gang.Key.Namespace, m.Volumes))
	}
	if why == nil && m.hasDevices() {
		add(s.devices.Resolve(m.Pod.Pod))
	}
	return why
}

// beginClaims resets the stores to what recorded placements have set aside. Most cycles never need that.
func (s *Snapshot) beginClaims() {
	if s.cycle.claimsBegun {
		return
	}
	s.cycle.claimsBegun = true
	var underWay []events.Preparation
	for _, gang := range cluster.Sorted(s.preBinding) {
		underWay = append(underWay, gang.Placement.Claims...)
	}
	s.volumes.Begin(underWay)
	s.devices.Begin(underWay)
}

// Preparations lists what must be written to claims before the members can be bound. A volume claim that they share is listed once.
func (a Assumption) Preparations() (all []events.Preparation) {
	// Claims are written on behalf of a pod, so one that is placed acts for the promised members.
	var proxy types.UID
	var placed []*Member
	for i, node := range a.Nodes {
		m := &a.Members[i]
		if node != "" && m.Pod != nil {
			proxy = m.Pod.UID
		}
		if node != "" && len(m.Claims) > 0 {
			placed = append(placed, m)
		}
	}
	if proxy == "" {
		return nil
	}
	var listed cluster.Set[types.UID]
	for _, m := range placed {
		for _, claims := range m.Claims {
			for _, p := range claims.Preparations() {
				if m.Pod == nil {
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
